// A real OpenID provider, whose login form takes any name. Usage: provider.mjs PORT REDIRECT_URI
import Provider from 'oidc-provider';

const [port, redirect] = process.argv.slice(2);
const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: 'opsgate', client_secret: 'planted-client-secret', redirect_uris: [redirect] }],
  claims: { profile: ['name', 'groups'], email: ['email', 'email_verified'] },
  findAccount: (_context, id) => ({
    accountId: id,
    claims: () => ({
      sub: id,
      name: `Name of ${id}`,
      groups: id.startsWith('hvac') ? ['hvac-team', 'everyone'] : ['everyone'],
      email: `${id}@example.com`,
      email_verified: id !== 'hvac-unverified',
    }),
  }),
});
provider.listen(Number(port), '127.0.0.1', () => console.log('provider ready'));
