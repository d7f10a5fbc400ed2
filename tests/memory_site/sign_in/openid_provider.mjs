// A certified OpenID Connect server, with its own pages for signing in and consenting.
// Arguments: the node_modules folder that has oidc-provider, a port, and our callback's URL.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

const [modules, port, callback] = process.argv.slice(2);
const entry = createRequire(`${modules}/`).resolve("oidc-provider");
const { default: Provider } = await import(pathToFileURL(entry));

new Provider(`http://127.0.0.1:${port}`, {
  clients: [{ client_id: "teamlore", client_secret: "client-secret", redirect_uris: [callback] }],
  claims: { email: ["email", "email_verified"], profile: ["name"] },
  pkce: { required: () => true },
  // Whoever signs in has the address that they typed, verified unless it begins with a question mark.
  findAccount: (_, id) => ({
    accountId: id,
    claims: () => ({ sub: id, email: id.replace("?", ""), email_verified: !id.startsWith("?") }),
  }),
}).listen(port, "127.0.0.1");
