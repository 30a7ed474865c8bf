module.exports = class {
  #url = `${process.env.MODEL_URL}/ask`;
  id() {
    return "own";
  }
  async callApi(prompt) {
    const reply = await fetch(this.#url, { method: "POST", body: prompt });
    return { output: (await reply.json()).answer, tokenUsage: { total: 7 } };
  }
};
