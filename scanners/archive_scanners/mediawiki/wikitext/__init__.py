"""Kernels that read wikitext, in time linear in its length whatever its markup."""
