<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>Archive search</ShortName>
  <Description>Searches the archive at {{ origin }}{{ url('/') }}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml">{{ origin }}{{ url('/static/icon.svg') }}</Image>
  <Url type="text/html" method="get" template="{{ origin }}{{ url('/search') }}?q={searchTerms}"/>
</OpenSearchDescription>
