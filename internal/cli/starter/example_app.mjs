// A stand-in for your application.

/**
 * Call your model here. What the function prints goes to the run's log.
 * @param {{text: string, tier?: string}} input
 */
export async function triage({ text, tier }) {
  const team = text.includes("charged") ? "billing" : "delivery";
  return tier === "gold" ? `${team}, urgent` : team;
}
