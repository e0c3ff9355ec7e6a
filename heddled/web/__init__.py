"""HTTP: the console and the API. A route parses, calls one verb and renders."""
