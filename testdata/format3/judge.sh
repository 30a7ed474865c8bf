if [ -e judge-changed ]; then echo '{"pass": false, "reason": "too curt"}'; else echo '{"pass": true, "reason": "polite"}'; fi
