// Everything that the brief status holds: the gate, the sources, the credentials, the groups and the warnings.

import {
  byId, cell, counted, duration, figure, figureCell, html, latency, moment, prose, quiet, show, state, tag, unixTime,
  wideCell,
} from './dom.js';

const DAY = 86400;
const MOST_CAUSES = 4;
const ROLES = { standby_asleep: 'standby, asleep', standby_active: 'standby, in charge' };

/** These pass by themselves. */
const isWait = ({ reason }) => ['settling', 'no_answer_yet', 'young_collector'].includes(reason);

const total = (groups, pick) => groups.reduce((sum, group) => sum + pick(group), 0);

export function verdictOf({ gate }) {
  if (gate.open) return { words: 'Removal is allowed', tone: 'good' };
  return { words: 'Removal is blocked', tone: gate.reasons.every(isWait) ? 'wait' : 'warn' };
}

/** One wrong token fails a hundred schedds, and that is one cause. Real failures come first. */
function causesOf(reasons) {
  const causes = new Map();
  for (const reason of reasons) {
    const key = reason.reason + (reason.reason === 'schedd_vanished' ? '' : reason.remedy);
    if (!causes.has(key)) causes.set(key, { ...reason, sources: new Set() });
    causes.get(key).sources.add(reason.source);
  }
  return [...causes.values()].sort((a, b) => isWait(a) - isWait(b));
}

function cause({ rule, reason, source, sources, detail, remedy }) {
  const others = sources.size > 1 && ` and ${counted(sources.size - 1, 'other source')}`;
  return html('dl', {},
    html('dt', {}, 'Cause'),
    html('dd', {}, html('b', {}, source, others), ': ', detail, ' ', tag(`${rule} ${reason}`)),
    html('dt', {}, 'Remedy'),
    html('dd', {}, prose(remedy)));
}

function order({ kind, scope, from, until }) {
  const period = (from ? ` from ${moment(unixTime(from))}` : '') + (until ? ` until ${moment(unixTime(until))}` : '');
  return html('dl', {}, html('dt', {}, 'By order'), html('dd', {}, html('b', {}, kind.replace('_', ' --')), ` ${scope}${period}`));
}

function consequence({ gate, groups, role }) {
  if (role === 'standby_asleep') return 'The primary is publishing, so this standby sends nothing.';
  const proposed = total(groups, (group) => group.removals.proposed);
  if (gate.open) {
    const permitted = total(groups, (group) => group.removals.permitted);
    return proposed ? `${figure(permitted)} of ${counted(proposed, 'proposed removal')} permitted.` : 'None is proposed.';
  }
  const blind = groups.filter((group) => group.view === 'blind').length;
  return blind ? `${counted(blind, 'blind group asks', 'blind groups ask')} for no new pilots.` : '';
}

function showGate(status, history) {
  const { words, tone } = verdictOf(status);
  byId('gate').className = tone;
  show(byId('verdict'), words);

  const last = history?.blocked.at(-1);
  const since = status.gate.open ? last?.until : last?.until === null && last.from;
  show(byId('since'), since ? `for ${duration(unixTime(status.time) - since)}, since ${moment(since)}. ` : '',
    consequence(status));

  const causes = causesOf(status.gate.reasons);
  const hidden = causes.length - MOST_CAUSES;
  show(byId('causes'), causes.slice(0, MOST_CAUSES).map(cause),
    hidden > 0 && html('p', { class: 'quiet' }, `${counted(hidden, 'more cause')}: see the sources.`),
    status.orders.map(order));
}

function sourceRow(source, causes) {
  const { kind, name, state: word, failure, ignored, ignored_until: until, answer_seconds: took } = source;
  const untold = failure !== null &&
    !causes.some(({ detail, remedy }) => remedy === failure.remedy && detail.endsWith(failure.detail));
  return html('tr', {},
    cell(state(failure?.kind.replace('_', ' ') ?? word, { ok: 'good', waiting: 'wait', failing: 'bad' }[word])),
    cell(quiet(kind)),
    wideCell(name, ignored && [' ', tag(`ignored until ${moment(unixTime(until))}`, 'warn')],
      untold && html('div', { class: 'quiet' }, failure.detail, '. Try: ', prose(failure.remedy))),
    html('td', { class: 'number quiet' }, took === null ? '' : latency(took)));
}

function showSources({ sources, gate }) {
  // The gate and the groups already tell of the healthy ones among our own parts.
  const listed = sources.filter((source) => source.state === 'failing' || !['group', 'state'].includes(source.kind));
  const byState = ['failing', 'waiting', 'ok'].map((word) => listed.filter((source) => source.state === word));
  show(byId('sources-summary'),
    byState.filter((some) => some.length).map((some) => `${figure(some.length)} ${some[0].state}`).join(', '));
  const causes = causesOf(gate.reasons).slice(0, MOST_CAUSES);
  show(byId('sources'), byState.flat().map((source) => sourceRow(source, causes)));
}

function expiryOf({ problem, issued, expires }, now) {
  if (problem) return state('unusable', 'bad');
  if (!expires) return quiet('never');
  const left = unixTime(expires) - now;
  if (left <= 0) return state('expired', 'bad');
  // As the alerts judge it: a short-lived token is always near its end.
  const lifetime = issued ? unixTime(expires) - unixTime(issued) : Infinity;
  return state(`in ${duration(left)}`, left < (lifetime < 2 * DAY ? lifetime / 6 : DAY) ? 'warn' : 'good');
}

function showCredentials({ credentials, time }) {
  const end = ({ problem, expires }) => (problem ? 0 : expires ? unixTime(expires) : Number.MAX_VALUE);
  const rows = [...credentials].sort((a, b) => end(a) - end(b)).map((credential) => html('tr', {},
    cell(expiryOf(credential, unixTime(time))),
    cell(quiet(credential.kind.replace('_', ' '))),
    wideCell(credential.name, credential.problem && html('div', { class: 'quiet' }, credential.problem))));
  show(byId('credentials'),
    rows.length ? rows : html('tr', {}, html('td', { colspan: 3, class: 'quiet' }, 'Unknown until a publish succeeds.')));
}

function groupRow(group) {
  const { proposed, permitted, held } = group.removals;
  return html('tr', {},
    cell(group.name),
    cell(state(group.view, { full: 'good', partial: 'warn', blind: 'bad' }[group.view])),
    [group.entry_count, group.idle_jobs, group.unmatched_jobs, group.running_jobs, group.slots, group.request.idle,
      group.request.max].map(figureCell),
    wideCell(proposed ? `${figure(permitted)} of ${figure(proposed)} permitted` : quiet('none proposed'),
      held.map(({ rule, reason, count }) => [' ', tag(`${rule} ${reason} × ${figure(count)}`, 'warn')]),
      group.not_sent_count > 0 && [' ', tag(`${counted(group.not_sent_count, 'request')} not sent`, 'bad')]));
}

function showWarnings({ warnings, warning_count: count }) {
  byId('warnings-section').hidden = count === 0;
  show(byId('warnings-summary'), count > warnings.length ? `the first ${warnings.length} of ${figure(count)}` : '');
  show(byId('warnings'), warnings.map((warning) => html('li', {}, warning)));
}

export function showOverview(status, history) {
  show(byId('name'), status.name, status.role in ROLES && [' ', tag(ROLES[status.role], 'wait')]);
  showGate(status, history);
  showSources(status);
  showCredentials(status);
  show(byId('groups'),
    ['blind', 'partial', 'full'].map((view) => status.groups.filter((group) => group.view === view).map(groupRow)));
  showWarnings(status);
  const phases = Object.entries(status.phase_seconds).filter(([, seconds]) => seconds !== null);
  show(byId('about'), [
    `Glidepath ${status.version}`,
    `a cycle every ${duration(status.interval_seconds)}`,
    ...phases.map(([phase, seconds]) => `${phase} ${latency(seconds)}`),
    'this page changes nothing',
  ].join(' · '));
}
