// The module that files.py writes as it links the scripts.

import type { Markup } from "./markup.js";
import type { MessageTable } from "./messages.js";

export const ENGLISH: MessageTable;
/** The tags that have a file in MESSAGES_FOLDER. */
export const LANGUAGES: string[];
export const MESSAGES_FOLDER: string;
/** The origins that the server allows by name. Only their pages send it credentials. */
export const NAMED_ORIGINS: string[];
export const STYLES: string;
export const BOX_MARKUP: string;
/** templates/results.html, which says what its variables are. */
export function drawResults(context: object): Markup;
