// The groups, the sources, the credentials and the warnings.

import {
  byId, cell, counted, duration, figure, figureCell, firstFew, firstFewRows, html, latency, moment, opened, prose, quiet,
  show, state, tag, toggle, unixTime, wideCell,
} from './dom.js';
import { MOST_CAUSES } from './headline.js';

const DAY = 86400;
const FEW_ROWS = 8;

function sourceRow(source, causes, ha) {
  const { kind, name, state: word, failure, ignored, ignored_until: until, answer_seconds: took } = source;
  const notAmongCauses = failure !== null &&
    !causes.some(({ first: { detail, remedy } }) => remedy === failure.remedy && detail.endsWith(failure.detail));
  return html('tr', {},
    cell(state(failure?.kind.replace('_', ' ') ?? word, { ok: 'good', waiting: 'wait', failing: 'bad' }[word])),
    cell(quiet(kind)),
    wideCell(name, source.authentication === 'SSL' && [' ', tag('SSL')],
      ignored && [' ', tag(until ? `ignored until ${moment(unixTime(until))}` : 'optional, and ignored', 'warn')],
      Boolean(until && ha) && [' ', tag('not carried over')],
      notAmongCauses && html('div', { class: 'quiet' }, failure.detail, '. Try: ', prose(failure.remedy))),
    html('td', { class: 'number quiet' }, took === null ? '' : latency(took)));
}

function showSources({ sources, gate, ha }) {
  const byState = ['failing', 'waiting', 'ok'].map((word) => sources.filter((source) => !source.hidden && source.state === word));
  show(byId('sources-summary'),
    byState.filter((some) => some.length).map((some) => `${figure(some.length)} ${some[0].state}`).join(', '));
  show(byId('sources'),
    firstFewRows('sources', byState.flat(), FEW_ROWS, (source) => sourceRow(source, gate.causes.slice(0, MOST_CAUSES), ha)));
}

function expiryOf({ problem, refused_by: refusers, issued, expires, checked }, now, interval) {
  if (problem) return state('unusable', 'bad');
  if (refusers.length) return state('refused', 'bad');
  // It is read only for a publish, so the file may hold something else by now.
  if (now - unixTime(checked) > 5 * interval + 60) return state('unknown', 'warn');
  if (!expires) return quiet('no expiry');
  const left = unixTime(expires) - now;
  // As the alerts judge it: a short-lived token is always near its end.
  const lifetime = issued ? unixTime(expires) - unixTime(issued) : Infinity;
  return state(`in ${duration(left)}`, left < (lifetime < 2 * DAY ? lifetime / 6 : DAY) ? 'warn' : 'good');
}

function showCredentials({ credentials, time, interval_seconds: interval }) {
  const end = ({ problem, refused_by: refusers, expires }) =>
    (problem || refusers.length ? 0 : expires ? unixTime(expires) : Number.MAX_VALUE);
  const trouble = ({ problem, refused_by: [first, ...others] }) => problem ??
    (first ? `${first}${others.length ? ` and ${counted(others.length, 'other')}` : ''}: no token in this folder is taken` : null);
  const rows = firstFewRows('credentials', credentials.toSorted((a, b) => end(a) - end(b)), FEW_ROWS, (credential) => html('tr', {},
    cell(expiryOf(credential, unixTime(time), interval)),
    cell(quiet(credential.kind.replace('_', '\u00a0'))),
    wideCell(credential.name, html('div', { class: 'quiet' }, trouble(credential)))));
  show(byId('credentials'),
    credentials.length ? rows : html('tr', {}, html('td', { colspan: 3, class: 'quiet' }, 'Unknown until a publish succeeds.')));
}

/** Each with its label, its field of `lower_bounds`, and perhaps a style. */
const GROUP_FIGURES = [
  ['Idle jobs', (group) => group.idle_jobs, 'jobs'],
  ['No match', (group) => group.unmatched_jobs, 'jobs'],
  ['Running jobs', (group) => group.running_jobs, 'jobs'],
  ['Slots', (group) => group.slots, 'slots'],
  ['Queued pilots', (group) => group.pilots?.idle ?? null, 'pilots'],
  ['Held pilots', (group) => group.pilots?.held ?? null, 'pilots', 'held'],
  ['Ask idle', (group) => group.request.idle, 'requests'],
  ['Ask max', (group) => group.request.max, 'requests'],
];

function groupRow(group) {
  const { name, view, removals, failing_factories: failing, old_entry_count: old, old_request: oldRequest } = group;
  const entries = group.entry_count + old;
  return html('tr', {},
    html('td', { class: 'name' }, name, quiet(entries || !failing.length ? ` ${counted(entries, 'entry', 'entries')}` : '')),
    html('td', { 'data-label': 'View' }, state(view, { full: 'good', partial: 'warn', blind: 'bad' }[view])),
    GROUP_FIGURES.map(([label, value, bound, style]) => figureCell(label, value(group), group.lower_bounds[bound], style)),
    html('td', { class: 'removal', 'data-label': 'Removals' },
      removals.needed ? `${figure(removals.permitted)} of ${figure(removals.needed)}` : quiet(view === 'blind' ? '?' : 'none')),
    html('td', { class: 'notes' },
      removals.held.filter(({ routine }) => !routine)
        .map(({ rule, reason, count }) => [tag(`${rule} ${reason} × ${figure(count)}`, 'warn'), ' ']),
      group.not_sent_count > 0 && [tag(`${counted(group.not_sent_count, 'request')} not sent`, 'warn'), ' '],
      failing.length > 0 && [tag('Factory failing', 'bad'), ` ${failing.join(', ')}: `,
        old ? `${counted(old, 'entry was', 'entries were')} last asked for ${figure(oldRequest.idle)} idle and at most ${figure(oldRequest.max)}` :
          'its entries are unknown']));
}

function showGroups({ groups }) {
  show(byId('group-columns'), html('th', {}, 'Group'), html('th', {}, 'View'),
    GROUP_FIGURES.map(([label]) => html('th', { class: 'number' }, label)), html('th', { class: 'removal' }, 'Removals'));
  const worstFirst = ['blind', 'partial', 'full'].flatMap((view) => groups.filter((group) => group.view === view));
  show(byId('groups'), firstFewRows('groups', worstFirst, FEW_ROWS, groupRow));
}

/** One line for each kind. Only the full status has every warning. */
function showWarnings(status, full) {
  const { warning_count: count, warning_kinds: kinds, warnings } = full?.warning_count === status.warning_count ? full : status;
  const dropped = status.dropped_log_lines;
  byId('warnings-section').hidden = count === 0 && dropped === 0;
  show(byId('warnings-summary'), count > kinds.length ? `${figure(count)}, of ${counted(kinds.length, 'kind')}` : '');
  show(byId('warnings'),
    dropped > 0 && html('li', {}, `${counted(dropped, 'log line was', 'log lines were')} dropped, since nothing took them in time`),
    firstFew('warnings', kinds, FEW_ROWS, ({ count: alike, example, indexes }) => html('li', {}, prose(example), ' ',
      alike > 1 && toggle(example, `and ${figure(alike - 1)} like it`),
      opened.has(example) && html('ul', {}, indexes?.slice(1).map((i) => html('li', {}, prose(warnings[i]))) ?? quiet('Loading…')))));
}

export function showOverview(status, full) {
  show(byId('name'), status.name, status.ha && [' ', tag(`${status.ha.instance}, ${status.role}`, 'wait')]);
  showSources(status);
  showCredentials(status);
  showGroups(status);
  showWarnings(status, full);
  const phases = Object.entries(status.phase_seconds).filter(([, seconds]) => seconds !== null);
  show(byId('about'), [
    `Glidepath ${status.version}`,
    `a cycle every ${duration(status.interval_seconds)}`,
    ...phases.map(([phase, seconds]) => `${phase} ${latency(seconds)}`),
    'this page changes nothing',
  ].join(' · '));
}
