// The three cards at the top: whether pilots are requested, which sites are sick, and whether removal is allowed.

import { byId, counted, duration, figure, firstFew, html, moment, prose, quiet, show, tag, unixTime } from './dom.js';

export const MOST_CAUSES = 4;
const MILD_PROBLEMS = ['not_starting', 'stranded'];
const REQUEST_TONES = { starting: 'wait', asleep: 'wait', requesting: 'good', no_demand: 'good', unserved: 'warn', impaired: 'warn', stopped: 'bad' };

const total = (groups, pick) => groups.reduce((sum, group) => sum + pick(group), 0);

function verdictOf({ gate }) {
  if (gate.open) return { words: 'Removal is allowed', tone: 'good' };
  return { words: 'Removal is blocked', tone: gate.causes.every(({ transient }) => transient) ? 'wait' : 'warn' };
}

const causeAndRemedy = (cause, remedy) => html('dl', {},
  html('dt', {}, 'Cause'), html('dd', {}, cause), html('dt', {}, 'Remedy'), html('dd', {}, prose(remedy)));

function cause({ first: { rule, reason, source, detail, remedy }, other_sources: more }) {
  const others = more > 0 && ` and ${counted(more, 'other source')}`;
  return causeAndRemedy([html('b', {}, source, others), ': ', detail, ' ', tag(`${rule} ${reason}`)], remedy);
}

function order({ kind, scope, from, until, reason, configured, covers_no_entry: coversNoEntry }) {
  const period = (from ? ` from ${moment(unixTime(from))}` : '') + (until ? ` until ${moment(unixTime(until))}` : '');
  return html('dl', {}, html('dt', {}, configured ? 'By file' : 'By order'),
    html('dd', {}, html('b', {}, kind.replace('_', ' --')), ` ${scope}${period}`, reason && `: ${reason}`,
      coversNoEntry && [' ', tag('covers no entry')]));
}

function consequence({ gate, groups, role }) {
  if (role === 'standby_asleep') return 'The primary is publishing, so this standby sends nothing.';
  if (!gate.open) return '';
  const needed = total(groups, (group) => group.removals.needed);
  const permitted = total(groups, (group) => group.removals.permitted);
  return needed ? `${figure(permitted)} of ${counted(needed, 'needed removal')} permitted.` : 'None is needed.';
}

function showGate(status, history) {
  const { words, tone } = verdictOf(status);
  byId('gate').className = `verdict ${tone}`;
  show(byId('verdict'), words);

  const last = history?.blocked.at(-1);
  const since = status.gate.open ? last?.until : last?.until === null && last.from;
  show(byId('since'), since ? `for ${duration(unixTime(status.time) - since)}, since ${moment(since)}. ` : '',
    consequence(status));

  show(byId('causes'), firstFew('causes', status.gate.causes, MOST_CAUSES, cause));
}

function obstacle({ name, entry_count: entries, detail, remedy }) {
  const reach = entries > 0 && html('b', {}, `${counted(entries, 'request')}: `);
  return causeAndRemedy([reach, prose(detail), ' ', tag(name)], remedy);
}

function showRequests({ requests, reload_error: reloadError, orders }) {
  const tone = REQUEST_TONES[requests.state];
  byId('requests').className = `verdict ${reloadError && tone === 'good' ? 'warn' : tone}`;
  show(byId('headline'), requests.summary);
  show(byId('requests-summary'),
    requests.sent > 0 && `${counted(requests.sent, 'request')} sent, for ${counted(requests.idle_pilots, 'queued pilot')}.`);
  show(byId('obstacles'),
    firstFew('obstacles', requests.obstacles, 2, obstacle),
    reloadError && causeAndRemedy([html('b', {}, 'The last reload failed'), ', so the old configuration is in force: ', reloadError],
      'mend the file, try it with `glidepath check --offline`, and reload'),
    firstFew('orders', orders, 2, order));
}

export const problemTag = (name) => tag(name.replace('_', ' '), MILD_PROBLEMS.includes(name) ? 'warn' : 'bad');

function showSickSites({ sick_sites: sites, sick_site_count: count, all_sites_seen: allSeen, time }) {
  const grave = sites.some(({ problem }) => !MILD_PROBLEMS.includes(problem.name));
  byId('sick').className = `verdict ${count ? (grave ? 'bad' : 'warn') : allSeen ? 'good' : 'wait'}`;
  show(byId('sick-title'), count ? counted(count, 'problem at a site', 'problems at sites') :
    allSeen ? 'No site has a problem' : 'No problem is known, but not every site can be seen');
  show(byId('sick-summary'), Object.entries(Object.groupBy(sites, ({ problem }) => problem.name))
    .map(([name, some]) => [problemTag(name), quiet(` ${figure(some.length)} `)]));
  show(byId('sick-sites'), firstFew('sick', sites, 4, ({ site, entry_count: entries, problem }) =>
    html('div', { class: 'sick-site' },
      html('div', {}, html('button', { type: 'button', class: 'link', 'data-site': site }, site), html('div', {}, problemTag(problem.name),
        quiet(` for ${duration(unixTime(time) - unixTime(problem.since))}`, entries > 1 && `, in ${figure(entries)} rows`))),
      html('div', {}, problem.detail, '.', html('div', { class: 'quiet' }, 'Try: ', prose(problem.remedy))))));
}

/** The few words for the browser's tab. */
export function gistOf(status) {
  const { words, tone } = verdictOf(status);
  return tone === 'warn' ? words : status.requests.summary;
}

/** `full` is the status with entries, if it has come. The brief one lists only the first sick sites. */
export function showVerdicts(status, full, history) {
  showRequests(status);
  const cutShort = status.sick_site_count > status.sick_sites.length;
  showSickSites(cutShort && full ? { ...status, sick_sites: full.sick_sites } : status);
  showGate(status, history);
}
