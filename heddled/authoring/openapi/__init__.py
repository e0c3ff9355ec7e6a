"""Actions from an OpenAPI or Swagger document. Nothing here fetches anything."""
