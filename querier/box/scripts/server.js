// The server's embed.js.

import { embed, SCRIPT_HOME } from "./embedding.js";
import { serverSource } from "./server-source.js";

embed(serverSource(SCRIPT_HOME));
