// Drives the official TypeScript client: one JSON command per input line, one result per output line.
import { createInterface } from 'node:readline';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const target = JSON.parse(process.argv[2]);
const transport = target.command
  ? new StdioClientTransport(target)
  : new StreamableHTTPClientTransport(new URL(target.url), {
      requestInit: { headers: { Authorization: `Bearer ${target.session}` } },
    });

// The client tells the negotiated revision only to its transport.
let revision;
const setRevision = transport.setProtocolVersion?.bind(transport);
transport.setProtocolVersion = (negotiated) => {
  revision = negotiated;
  setRevision?.(negotiated);
};

let command;
const client = new Client({ name: 'interop', version: '1' }, { capabilities: { elicitation: {} } });
client.setRequestHandler(ElicitRequestSchema, ({ params }) => {
  command.asked = params.message;
  return command.answer;
});
await client.connect(transport);
console.log(JSON.stringify({ revision, tools: (await client.listTools()).tools.length }));

for await (const line of createInterface({ input: process.stdin })) {
  command = JSON.parse(line);
  const result = await client.callTool({ name: command.tool, arguments: command.arguments });
  console.log(JSON.stringify({ result, asked: command.asked }));
}
await client.close();
