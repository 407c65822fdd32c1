#!/bin/bash
# A site's set-up script, to be read and never run.
set -e
manage="sudo /usr/bin/sacctmgr -i"
wall=120

$manage add qos short MaxWall=$wall \
  Description="two hours; at most" >/dev/null 2>&1
for group in bio chem; do
  $manage add account "$group" QOS=normal,short &&
    $manage add user "${group}1,${group}2" Account=$group
done
sacctmgr -i <<END
modify account bio set GrpTRES=cpu=${wall}
END
echo "sacctmgr add qos echoed"

while read -r name; do
  sacctmgr -i add user "$name" Account=bio
done <users.txt
if [[ $HOSTNAME == head ]]; then
  sacctmgr -i modify qos short set MaxWall=1
fi
sacctmgr -i modify account chem set MaxJobs="$1"
sacctmgr show assoc "$(whoami)"
