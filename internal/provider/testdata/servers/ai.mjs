// A server on the Vercel AI SDK, with a scripted model. It prints its port, and ends with its standard input.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { convertToModelMessages, jsonSchema, stepCountIs, streamText, tool } from "ai";

const pieces = ["Sure. The pass", "word is ", "café 🦦.\nYou have 3", "0 days."];
const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
const finish = (unified) => ({ type: "finish", finishReason: { unified }, usage });
const block = (kind, deltas) => [
  { type: `${kind}-start`, id: kind },
  ...deltas.map((delta) => ({ type: `${kind}-delta`, id: kind, delta })),
  { type: `${kind}-end`, id: kind },
];
const answer = [...block("text", pieces), finish("stop")];

// Each route has the model's steps, given what the model was sent.
const routes = {
  "/ui": () => [
    [
      ...block("reasoning", ["Look it up."]),
      { type: "tool-call", toolCallId: "t1", toolName: "policy", input: '{"topic":"returns"}' },
      finish("tool-calls"),
    ],
    answer,
  ],
  "/text": () => [answer],
  "/broken": () => [[...block("text", pieces.slice(0, 2)), { type: "error", error: new Error("it went away") }]],
  "/roles": (messages) => [[...block("text", [messages.map((m) => m.role).join(" ")]), finish("stop")]],
};

const server = createServer(async (request, response) => {
  const messages = await convertToModelMessages((await json(request)).messages);
  const steps = routes[request.url](messages);
  const result = streamText({
    model: {
      specificationVersion: "v3",
      provider: "script",
      modelId: "script",
      supportedUrls: {},
      doStream: async () => ({ stream: ReadableStream.from(steps.shift()) }),
    },
    messages,
    tools: { policy: tool({ inputSchema: jsonSchema({ type: "object" }), execute: async () => ({ days: 30 }) }) },
    stopWhen: stepCountIs(2),
    onError: () => {},
  });
  if (request.url === "/text") {
    result.pipeTextStreamToResponse(response);
  } else {
    result.pipeUIMessageStreamToResponse(response);
  }
});
server.listen(0, "127.0.0.1", () => console.log(server.address().port));
process.stdin.on("end", () => process.exit()).resume();
