"""The HTTP API, and the studio's page with the routes that it uses."""
