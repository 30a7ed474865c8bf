// A check returns a boolean, or asserts.

/** @param {{output: string}} sample */
export function isUrgent({ output }) {
  return output.includes("urgent");
}
