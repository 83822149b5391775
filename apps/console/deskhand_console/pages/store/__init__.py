"""The Store's pages. They are under /stores, since /store is the protocol's."""
