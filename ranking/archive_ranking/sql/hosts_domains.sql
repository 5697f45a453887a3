-- In:  $domains, a JSON list with the domains of the hosts from number $first on.
-- Out: added to domains, a row per host.
INSERT INTO domains
SELECT $first + generate_subscripts(names, 1) - 1, unnest(names)
FROM (SELECT from_json($domains, '["VARCHAR"]') AS names);
