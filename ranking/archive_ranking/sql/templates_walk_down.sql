-- In:  included, nesting.
-- Out: frontier and steps, for a walk from the templates that pages use down to all that those include.
CREATE TABLE frontier AS SELECT DISTINCT 0 AS cargo, page FROM included WHERE direct_uses > 0;

CREATE VIEW steps AS SELECT parent AS page, child AS next FROM nesting;
