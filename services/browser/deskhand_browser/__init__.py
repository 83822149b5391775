"""The browser service: Chromium, and the logins that it uses."""
