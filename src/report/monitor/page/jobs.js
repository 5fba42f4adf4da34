// The waiting jobs by verdict. The status has the totals and the largest causes; the rows are fetched only on request.

import {
  byId, counted, duration, figure, html, link, moment, opened, prose, quiet, show, svg, tag, toggle, unixTime,
} from './dom.js';

const FEW_CAUSES = { narrow: 1, wide: 3, ofAnOwner: 10 };
const CAUSES_AT_A_TIME = 50;
const FEW_OWNERS = 3;
const FEW_SCHEDDS = 3;
const LONGEST_WHY = { narrow: 160, wide: 220 };
const LONGEST_OWNER = 24;

const VERDICTS = {
  nowhere: { words: 'can run nowhere', tone: 'bad' },
  sites_sick: { words: 'can run only at sick sites', tone: 'sick' },
  held_back: { words: 'held back', tone: 'warn' },
  unknown: { words: 'cannot be judged', tone: 'unsure' },
  pilots_asked: { words: 'with pilots asked for', tone: 'wait' },
  slot_free: { words: 'with a slot free', tone: 'free' },
};

const screenWidth = () => (matchMedia('(max-width: 40rem)').matches ? 'narrow' : 'wide');
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most).toWellFormed()}…` : text);

const ownerLink = (owner) => (owner ? link({ owner }, html('bdi', { title: owner }, shortened(owner, LONGEST_OWNER))) : 'an unknown owner');

function waited(since, now) {
  if (!since) return null;
  const time = unixTime(since.time);
  const words = !since.or_earlier ? `oldest ${duration(now - time)}` : time < now ? `oldest ≥ ${duration(now - time)}` : 'age unknown';
  return html('span', { class: 'age', title: `idle since ${moment(time)}${since.or_earlier ? ' or earlier' : ''}` }, words);
}

/** All causes of a verdict, in the form in which the status has the largest. */
function causesIn(rows, verdict) {
  return [...Map.groupBy(rows.filter((row) => row.verdict === verdict), ({ why }) => why)].map(([why, owners]) => {
    const times = owners.map(({ since }) => since).filter(Boolean);
    return {
      why,
      owners,
      owner_count: owners.length,
      count: owners.reduce((sum, { count }) => sum + count, 0),
      since: times.length > 0 && { time: times.map(({ time }) => time).sort()[0], or_earlier: times.some((each) => each.or_earlier) },
      example: owners.find(({ example }) => example)?.example,
    };
  }).sort((a, b) => b.count - a.count);
}

/** The jobs of a schedd that fails are counted as they were last seen, so that count is not even a lower bound. */
function qualifier({ complete, unseen_schedds: unseen }, verdict) {
  if (complete) return '';
  return verdict === 'unknown' && unseen.length > 0 ? '≈ ' : '≥ ';
}

function gap({ complete, unseen_schedds: unseen }) {
  if (complete) return null;
  const others = unseen.length > FEW_SCHEDDS ? ` and ${counted(unseen.length - FEW_SCHEDDS, 'other')}` : '';
  return [tag('incomplete', 'warn'), ' ', unseen.length === 0 ?
    'The pool collector is failing or has just started, so schedds may be missing.' :
    `${unseen.slice(0, FEW_SCHEDDS).join(', ')}${others} cannot be read, so jobs there are missing or counted as last seen.`];
}

function total(jobs) {
  if (jobs.count > 0) return [qualifier(jobs, 'unknown'), figure(jobs.count)];
  return jobs.complete ? 'none' : 'how many is unknown';
}

/** Even one job in 50,000 gets a sliver that can be seen. */
function bar(verdicts) {
  const all = verdicts.reduce((sum, { count }) => sum + count, 0);
  const shares = verdicts.map(({ count }) => count / all + 0.005);
  const scale = 100 / shares.reduce((sum, share) => sum + share, 0);
  let x = 0;
  return svg('svg', { class: 'shares', 'aria-hidden': true }, verdicts.map(({ verdict }, i) => {
    const rect = svg('rect', { class: VERDICTS[verdict].tone, x: `${x}%`, width: `${shares[i] * scale}%`, height: '100%' });
    x += shares[i] * scale;
    return rect;
  }));
}

export class Jobs {
  #view = null;
  #fetched = null; // The rows of the view, with the path that gave them.
  #causesShown = CAUSES_AT_A_TIME;
  #summary = null;

  constructor() {
    byId('verdicts').addEventListener('click', ({ target }) => {
      if (!target.matches('[data-more]')) return;
      this.#causesShown += CAUSES_AT_A_TIME;
      this.#draw();
    });
  }

  /** What must be fetched for this view, if anything. */
  get path() {
    const { owner, verdict } = this.#view;
    return owner ? `jobs?owner=${encodeURIComponent(owner)}` : verdict && 'jobs';
  }

  view(view) {
    if (view.verdict !== this.#view?.verdict) this.#causesShown = CAUSES_AT_A_TIME;
    this.#view = view;
    if (this.#fetched?.path !== this.path) this.#fetched = null;
    this.#draw();
  }

  load(jobs, path) {
    if (path !== this.path) return;
    const verdicts = jobs.verdicts.map((each) => ({ ...each, causes: causesIn(jobs.rows, each.verdict) }));
    this.#fetched = { ...jobs, verdicts, path };
    this.#draw();
  }

  /** `summary` is the status's `jobs`. */
  show(summary) {
    this.#summary = summary;
    if (!summary) this.#fetched = null; // The service has restarted.
    this.#draw();
  }

  #draw() {
    const { owner } = this.#view;
    const jobs = this.#fetched ?? (owner ? null : this.#summary);
    const verdicts = jobs?.verdicts.filter(({ count }) => count > 0) ?? [];
    show(byId('jobs-title'), 'Waiting jobs', owner ? [' of ', html('bdi', {}, shortened(owner, LONGEST_OWNER))] : null);
    show(byId('jobs-summary'), jobs ? total(jobs) : this.#summary ? 'Loading…' : 'unknown until a cycle has ended',
      owner ? [' · ', link({ owner: '' }, 'Show all owners')] : null);
    show(byId('jobs-gap'), jobs && gap(jobs));
    show(byId('verdicts'), verdicts.length > 0 && bar(verdicts), verdicts.map((each) => this.#verdict(each, jobs)));
  }

  #verdict({ verdict, count, since, causes, cause_count: causeCount }, jobs) {
    const { words, tone } = VERDICTS[verdict];
    const isOpen = this.#view.verdict === verdict;
    const few = FEW_CAUSES[this.#view.owner ? 'ofAnOwner' : screenWidth()];
    const shown = causes.slice(0, isOpen ? this.#causesShown : few);
    const left = isOpen ? causes.length - shown.length : 0;
    return html('div', { class: `verdict ${tone}`, 'data-verdict': verdict },
      html('div', { class: 'total' },
        html('h3', {}, html('b', {}, qualifier(jobs, verdict), figure(count)), ` ${words}`),
        html('div', { class: 'quiet' }, html('code', {}, verdict), causes.length > 1 && [' ', waited(since, unixTime(jobs.as_of))])),
      html('div', {},
        shown.map((cause) => this.#cause(cause, verdict, jobs, causes.length > 1)),
        html('p', { class: 'actions' },
          isOpen && !this.#fetched && quiet('Loading…'),
          left > 0 && html('button', { type: 'button', class: 'link', 'data-more': '' },
            `Show ${figure(Math.min(left, CAUSES_AT_A_TIME))} more of ${figure(left)}`),
          causes.length > few && (isOpen ? link({ verdict: '' }, 'Show fewer') : link({ verdict }, `Show all ${figure(causeCount)} causes`)))));
  }

  #cause(cause, verdict, jobs, isOneOfSeveral) {
    const { count, why, since, example } = cause;
    const key = `why ${why}`;
    const longest = LONGEST_WHY[screenWidth()];
    const facts = [
      !this.#view.owner && this.#owners(cause, verdict),
      waited(since, unixTime(jobs.as_of)),
      example && html('span', { class: 'example', title: `on ${example.schedd}` }, 'such as ', link({ job: example.id }, example.id)),
    ].filter(Boolean);
    return html('div', { class: 'cause' },
      html('span', { class: 'number' }, isOneOfSeveral && [qualifier(jobs, verdict), figure(count)]),
      html('div', {},
        html('div', { class: 'why' }, prose(opened.has(key) ? why : shortened(why, longest)),
          why.length > longest && [' ', toggle(key, 'more', 'less')]),
        html('div', { class: 'quiet' }, facts.map((fact, i) => [i > 0 && ' · ', fact]))));
  }

  /** The status names only a few, so the button for the others also opens the verdict, which fetches its rows. */
  #owners({ why, owners, owner_count: count }, verdict) {
    const key = `owners ${verdict} ${why}`;
    if (this.#view.verdict !== verdict) opened.delete(key);
    const others = count > FEW_OWNERS && toggle(key, `and ${counted(count - FEW_OWNERS, 'other')}`, 'fewer');
    if (others) others.dataset.choose = JSON.stringify({ verdict });
    return html('span', { class: 'owners' }, (opened.has(key) ? owners : owners.slice(0, FEW_OWNERS)).map((each, i) =>
      [i > 0 && ', ', ownerLink(each.owner), count > 1 && `\u00a0(${figure(each.count)})`]), others && [' ', others]);
  }
}
