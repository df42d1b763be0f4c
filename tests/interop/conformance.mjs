// Runs the official conformance scenarios that need no fixture tools.
// usage: SESSION=GWS_… node conformance.mjs http://127.0.0.1:PORT/mcp
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { pipeline } from 'node:stream';
import { promisify } from 'node:util';

const SCENARIOS = {
  '2025-11-25': ['server-initialize', 'ping', 'tools-list', 'dns-rebinding-protection'],
  '2026-07-28': ['server-stateless', 'tools-list', 'caching', 'http-header-validation', 'dns-rebinding-protection'],
};

// The suite cannot send a credential, so this relay adds one and changes nothing else.
const relay = createServer((incoming, outgoing) => {
  const headers = incoming.rawHeaders.concat('Authorization', `Bearer ${process.env.SESSION}`);
  const onward = request(process.argv[2], { method: incoming.method, headers }, (reply) => {
    pipeline(reply, outgoing.writeHead(reply.statusCode, reply.rawHeaders), () => {});
  });
  pipeline(incoming, onward, (error) => error && outgoing.destroy());
}).listen(0, '127.0.0.1');
await once(relay, 'listening');

const url = `http://127.0.0.1:${relay.address().port}/mcp`;
for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
  for (const scenario of scenarios) {
    const options = ['--url', url, '--scenario', scenario, '--spec-version', revision];
    const command = ['server', ...options, '--expected-failures', 'inapplicable-checks.yml'];
    await promisify(execFile)('node_modules/.bin/conformance', command, { cwd: import.meta.dirname });
    console.log(`passed: ${scenario} (${revision})`);
  }
}
relay.close();
relay.closeAllConnections();
