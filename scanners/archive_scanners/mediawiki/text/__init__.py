"""Turns expanded wikitext into plain text.

A page goes through `inline`, `lines`, `tables` and `layout`. Each reads it once and leaves `marks`
for the next, so time is linear in the page however broken its markup is.
"""
