# shellcheck shell=bash disable=SC2016
# The language of --sql. indexes.sh reads the tables.
# shellcheck source=ask.bash
. "${0%/*}/ask.bash"

ask kernel -i modules.db --check
ask kernel -i modules.db --info

for table in subprograms inline_instances lines variables variable_locations calls; do
	ask kernel --json --sql "SELECT * FROM $table LIMIT 2"
done
each kernel --sql <<'END'
SELECT caller, count(*) FROM inline_instances WHERE name = 'account' GROUP BY 1
SELECT printf('%x', address), size FROM subprograms WHERE name = 'type_show'
SELECT name FROM subprograms WHERE address = 0xffffffff81000010
SELECT s.name FROM subprograms s JOIN variables v USING (subprogram_id) WHERE v.type = 'struct file*'
SELECT name FROM variables WHERE function = 'vfs_read' ORDER BY position DESC
SELECT name FROM subprograms WHERE name = 'nosuch'
SELECT 1, NULL, 1.5, 'a' || char(9) || 'b', x'41'
SELECT 1; SELECT 2
SELECT nosuch FROM lines
SELECT * FROM blocks
SELEC
DELETE FROM lines
ATTACH 'other.db' AS other
END
ask kernel --json --sql "SELECT 1 AS a, NULL AS b, 1.5 AS c, 'x\"y' AS d, x'ff' AS e, -1 AS a"
ask kernel --json --sql SELEC
ask kernel -i modules.db --sql 'SELECT module, count(*) FROM subprograms GROUP BY 1'
