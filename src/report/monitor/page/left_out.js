// An entry that a group's `entries` leaves out has no row, so the service is asked about a name that has none.

import { ask, describe } from './api.js';
import { byId, html, prose, quiet, show, tag } from './dom.js';

const TYPING_MS = 300;
const NAME = /^[\w.@-]+$/;

let timer = null;
let latest = null;

async function answerFor(query, hasRows) {
  try {
    const { explanations, note } = await ask(`explain?${query}`);
    // Where the filter finds rows, it was hardly meant as a name.
    if (explanations.length === 0) return !hasRows && html('p', { class: 'quiet' }, prose(note));
    return explanations.filter(({ steps }) => steps.length === 0)
      .map(({ group, summary }) => html('p', {}, tag('left out'), ' ', prose(`Group ${group} ${summary}`)));
  } catch (error) {
    return quiet(`The service cannot say whether it leaves out such an entry: ${describe(error)}.`);
  }
}

/** `edition` changes whenever the answer may. */
export function showLeftOut({ filter, group }, hasRows, edition) {
  const entry = filter.trim();
  const query = NAME.test(entry) && `${new URLSearchParams({ entry, group })}`;
  if (query === latest?.query && hasRows === latest.hasRows && edition === latest.edition) return;
  if (query !== latest?.query) show(byId('left-out'));
  const question = { query, hasRows, edition };
  latest = question;
  clearTimeout(timer);
  if (!query) return;
  timer = setTimeout(async () => {
    const answer = await answerFor(query, hasRows);
    if (question === latest) show(byId('left-out'), answer);
  }, TYPING_MS);
}
