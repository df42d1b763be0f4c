// Signs the official TypeScript client in with only the address: prints where to go, reads where that led, calls a tool.
import { createInterface } from 'node:readline';
import { UnauthorizedError } from '@modelcontextprotocol/sdk/client/auth.js';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

const { url, redirect } = JSON.parse(process.argv[2]);
const kept = {};
const authProvider = {
  redirectUrl: redirect,
  clientMetadata: { client_name: 'TypeScript SDK', redirect_uris: [redirect], grant_types: ['authorization_code', 'refresh_token'] },
  clientInformation: () => kept.client,
  saveClientInformation: (client) => (kept.client = client),
  tokens: () => kept.tokens,
  saveTokens: (tokens) => (kept.tokens = tokens),
  codeVerifier: () => kept.verifier,
  saveCodeVerifier: (verifier) => (kept.verifier = verifier),
  redirectToAuthorization: (address) => console.log(JSON.stringify({ open: address })),
};
const newTransport = () => new StreamableHTTPClientTransport(new URL(url), { authProvider });

const first = newTransport();
await new Client({ name: 'interop', version: '1' }).connect(first).catch((error) => {
  if (!(error instanceof UnauthorizedError)) throw error;
});
for await (const line of createInterface({ input: process.stdin })) {
  await first.finishAuth(new URL(line).searchParams.get('code'));
  const client = new Client({ name: 'interop', version: '1' });
  await client.connect(newTransport());
  console.log(JSON.stringify({ result: await client.callTool({ name: 'project_list', arguments: {} }) }));
  await client.close();
}
