// What `glidepath explain` says, for an opened row and for jobs.

import { ask, describe } from './api.js';
import { byId, counted, figure, html, prose, quiet, show, tag } from './dom.js';

const MOST_NAMED = 5;
const PAUSE_MS = 500;

const step = ({ subject, result, why }) =>
  html('div', { class: 'step' }, html('span', {}, subject), html('b', {}, result), quiet(prose(why)));

/** Resolves to a function, since a row is made anew each time that it is drawn. */
export async function explainEntry({ group, entry }) {
  try {
    const { explanations } = await ask(`explain?${new URLSearchParams({ group, entry })}`);
    if (explanations.length === 0) return () => quiet('No Factory that answers offers this entry, so nothing is planned for it.');
    return () => explanations.map(({ summary, steps }) => [html('div', {}, prose(`Group ${group} ${summary}`)), steps.map(step)]);
  } catch (error) {
    return () => quiet(`The service cannot explain this: ${describe(error)}.`);
  }
}

const firstFew = (entries) =>
  [entries.slice(0, MOST_NAMED).join(', '), entries.length > MOST_NAMED && ` and ${figure(entries.length - MOST_NAMED)} more`];

function reason({ group, matches, why, example, entries }) {
  return html('li', {}, tag(matches ? 'matches' : 'no match'),
    ` ${counted(entries.length, 'entry', 'entries')} of group ${group}${matches ? ' ' : ': '}`, prose(why),
    html('div', { class: 'quiet' }, example && `At ${entries[0]}, ${example}. `, firstFew(entries)));
}

const wayOut = ({ summary, entries }) =>
  html('li', {}, tag('what if'), ' ', prose(summary), html('div', { class: 'quiet' }, firstFew(entries)));

function jobAnswer({ jobs, explanations, warnings, note }) {
  const passedBy = (job) => explanations.filter(({ about, steps }) => about === job.about && steps.length === 0);
  return [
    jobs.map((job) => [
      html('p', {}, `${job.about}: `, html('b', {}, prose(job.verdict))),
      html('ul', {}, job.reasons.map(reason), job.without.map(wayOut),
        passedBy(job).map(({ group, summary }) => html('li', {}, prose(`Group ${group} ${summary}`)))),
    ]),
    html('p', { class: jobs.length ? 'quiet' : '' }, prose(note)),
    warnings.map((warning) => html('p', {}, tag('warning', 'warn'), ' ', warning)),
  ];
}

let latestQuestion = 0;

/** Takes a job's id, a cluster or an owner. The service answers `pending` until it has heard from the schedds. */
export async function lookUpJob(id) {
  const question = ++latestQuestion;
  const say = (...children) => question === latestQuestion && show(byId('job'), children);
  if (!id.trim()) return say();
  say(quiet('Asking the schedds…'));
  try {
    while (question === latestQuestion) {
      const answer = await ask(`explain?${/^[\d.\s]+$/.test(id) ? 'job' : 'owner'}=${encodeURIComponent(id.trim())}`);
      if (!answer.pending) return say(jobAnswer(answer));
      await new Promise((resolve) => { setTimeout(resolve, PAUSE_MS); });
    }
  } catch (error) {
    say(`The service cannot look it up: ${describe(error)}.`);
  }
}
