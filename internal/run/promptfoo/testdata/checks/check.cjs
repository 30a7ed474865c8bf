module.exports = (output) => ({ pass: output.includes("Paris"), score: output.includes("Paris") ? 0.9 : 0.1, reason: "Paris" });
