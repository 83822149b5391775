"""The guards around the browser. They decide what each call may send, and account for what it did."""
