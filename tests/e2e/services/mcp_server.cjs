// An MCP server made with the protocol's own library: mcp_server.cjs RECIPE [PORT]
// Its one tool runs Python in the hardened bubblewrap, and drops the output of a job that fails.
const { spawn } = require("node:child_process");
const http = require("node:http");
const { Readable } = require("node:stream");
const { McpServer, createMcpHandler, fromJsonSchema } = require("@modelcontextprotocol/server");
const { serveStdio } = require("@modelcontextprotocol/server/stdio");

const [recipe, port] = process.argv.slice(2);
const SYSTEM = ["--symlink", "usr/lib", "/lib", "--symlink", "usr/lib64", "/lib64"];

function run({ code, network }) {
  const flags = [...SYSTEM, ...(network ? ["--share-net"] : [])].map((flag) => `flag=${flag}`);
  const child = spawn(recipe, ["probes=/usr", "stdin=yes", "wallMs=2000", ...flags, "--", "/usr/bin/python3", "-IS", "-"],
    { env: { PATH: "/usr/bin:/bin" } });
  let text = "";

  child.stdin.on("error", () => {}).end(code);
  child.stdout.on("data", (bytes) => (text += bytes));
  return new Promise((resolve) =>
    child.on("close", (status) => resolve({ content: [{ type: "text", text: status === 0 ? text : "it failed" }], isError: status !== 0 })));
}

function makeServer() {
  const server = new McpServer({ name: "runner", version: "1" });
  const properties = { code: { type: "string" }, network: { type: "boolean" } };

  server.registerTool("run_code", { inputSchema: fromJsonSchema({ type: "object", properties, required: ["code"] }) }, run);
  return server;
}

if (port) {
  const handler = createMcpHandler(makeServer);

  http.createServer(async (request, response) => {
    const body = request.method === "POST" ? Readable.toWeb(request) : undefined;
    const reply = await handler.fetch(new Request(`http://127.0.0.1:${port}${request.url}`, { method: request.method, headers: request.headers, body, duplex: "half" }));

    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(Buffer.from(await reply.arrayBuffer()));
  }).listen(Number(port), "127.0.0.1");
} else {
  serveStdio(makeServer);
}
