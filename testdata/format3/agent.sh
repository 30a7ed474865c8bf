case $DRIFTSTAT_MODEL/$DRIFTSTAT_CASE/$DRIFTSTAT_SAMPLE in
  */wobbly/*7 | worse/steady/*[1-6]) answer=bad ;;
  *) answer=good ;;
esac
[ "$DRIFTSTAT_MODEL" = chatty ] && answer="$answer, and more besides"
echo "{\"answer\": \"$answer\", \"f1\": 0.7$((DRIFTSTAT_SAMPLE % 5))}"
