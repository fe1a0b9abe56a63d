#!/bin/sh
# Usage: record.sh FOLDER
# Copies inputs/ to FOLDER, which must be new, and runs real Paddle on them in Docker. The output
# folders go to FOLDER/stored, and what each command printed goes to FOLDER/printed.
set -eu
cp -R "$(dirname "$0")/inputs" "$1"
cd "$1"
mkdir stored printed
unset PIP_FIND_LINKS

# Many of these commands are meant to end with a status other than 0.
record() {
    name=$1
    shift
    echo "paddle-matrix $*" | tee "printed/$name.command"
    status=0
    paddle-matrix "$@" --fresh >"printed/$name.out" 2>"printed/$name.err" || status=$?
    echo "$status" >"printed/$name.status"
}

record scripts run scripts --paddle 2.6.2,3.3.1 --device cpu --out stored/scripts
record gpu run scripts/gpu-bug scripts/passes.py --paddle 2.6.2 --device gpu --out stored/scripts
record packages run packages --paddle 3.3.1 --device cpu --out stored/packages \
    --with numpy==1.26.4 --with numpy==2.2.6 \
    --env FLAGS_check_nan_inf=0 --env FLAGS_check_nan_inf=1
record releases run releases --paddle 1.6.1,1.7.2,2.4.2,2.6.2,3.0.0,3.3.0,3.3.1 --device cpu \
    --no-controls --out stored/releases
record suite test project --paddle 2.6.2,3.3.1 --device cpu --out stored/suite

record bug-reports run bug-reports/english.md bug-reports/chinese.md bug-reports/added-lines.md \
    bug-reports/not-reproduced.md bug-reports/missing-file.md bug-reports/gpu.md \
    --paddle 2.6.2,3.3.1 --device cpu --out stored/bug-reports
record run-no-code run bug-reports/no-code.md --paddle 3.3.1 --device cpu --out no-code

for report in english chinese; do
    record "triage-$report" triage "bug-reports/$report.md" --paddle 2.6.2,3.0.0,3.3.0,3.3.1 \
        --device cpu --out stored/triage
done
for report in numpy not-reproduced missing-file added-lines; do
    record "triage-$report" triage "bug-reports/$report.md" --paddle 3.3.1 --device cpu \
        --out stored/triage
done

record diff diff long_script.py --paddle 2.6.2,3.3.1 --out stored/searches
record reduce reduce long_script.py --paddle 3.3.1 --control 2.6.2 --out stored/searches
record bisect bisect scripts/fixed.py --paddle 2.6.2,3.0.0,3.3.0,3.3.1 --out stored/searches
record triage-no-code triage bug-reports/no-code.md --paddle 3.3.1 --device cpu --out no-code
