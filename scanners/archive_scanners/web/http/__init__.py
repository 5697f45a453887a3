"""HTTP responses as archives store them: head, body and character encoding."""
