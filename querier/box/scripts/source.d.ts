// Where answers come from: the server or a bundle. An error's name is "QueryError" if the search is
// refused, and "SignInError" if the visitor is.

import type { Tally } from "../../web/tally.js";
import type { Search } from "./address.js";

/** What an index says of itself, and of the page that the box is on. */
export interface Start {
  size: number;
  examples: string[];
  has_tracks?: boolean;
  needs_sign_in?: boolean;
  /** The languages and versions, where there are several. */
  facets: Record<string, Record<string, number>>;
  /** The language and version of the page, if it is in the index. */
  page: Record<string, string>;
}

/** One page of results. The answer is that of /api/search. */
export interface Found {
  answer: object;
  page: number;
  last_page: number;
  offset: number;
  completions: string[];
  /** If the filters leave nothing, how many hits there are without them. */
  unfiltered_total: number;
}

export interface Source {
  /** The folder of the script. It is also the address of a full page of results. */
  home: URL;
  /** How many searches may run at once. The latest waits for its turn, and those between are skipped. */
  mostInFlight: number;
  /** After this long a failure is shown, though a late answer still replaces it. */
  patienceMs: number;
  tally?: Tally;
  start(language: string, page: string): Promise<Start>;
  find(search: Search, language: string): Promise<Found>;
  href(link: string): string;
  serverHref?(link: string, rank: number): string;
}
