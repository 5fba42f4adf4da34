// The coloured cards: the headline, whether removal is allowed, and which sites are sick.

import {
  byId, causeAndRemedy, counted, duration, figure, firstFew, html, link, moment, prose, quiet, show, tag, unixTime,
} from './dom.js';
import { showHa, stateOfTakeover } from './ha.js';
import { troubleOf } from './tiers.js';

export const MOST_CAUSES = 4;
const MILD_PROBLEMS = ['not_starting', 'stranded'];
const SECOND_WRITER = 'Another service writes under our name';
const REQUEST_TONES = { starting: 'wait', asleep: 'wait', requesting: 'good', no_demand: 'good', unserved: 'warn', impaired: 'warn', stopped: 'bad' };

const total = (groups, pick) => groups.reduce((sum, group) => sum + pick(group), 0);

const toneOf = ({ state, obstacle_count: obstacles }) => (state === 'asleep' && obstacles > 0 ? 'bad' : REQUEST_TONES[state]);

const closedOnlyByFollowing = ({ gate, role }) =>
  role === 'follower' && gate.causes.every(({ first, transient }) => transient || first.reason === 'not_sole_leader');

function stateOfGate(status) {
  const { gate } = status;
  if (gate.open) return { words: 'Removal is allowed', tone: 'good' };
  if (closedOnlyByFollowing(status)) return { words: 'Removal is left to the leader', tone: 'wait' };
  return { words: 'Removal is blocked', tone: gate.causes.every(({ transient }) => transient) ? 'wait' : 'warn' };
}

/** The service writes its counts without the separators that all others here have. */
const summaryOf = ({ summary }) => summary.replace(/\d{4,}/g, (digits) => figure(Number(digits)));

function cause({ first: { rule, reason, source, detail, remedy }, other_sources: more }) {
  const others = more > 0 && ` and ${counted(more, 'other source')}`;
  return causeAndRemedy([html('b', {}, source, others), ': ', prose(detail), ' ', tag(`${rule} ${reason}`)], remedy);
}

function order({ kind, scope, from, until, reason, configured, covers_no_entry: coversNoEntry }, ha) {
  const period = (from ? ` from ${moment(unixTime(from))}` : '') + (until ? ` until ${moment(unixTime(until))}` : '');
  return html('dl', {}, html('dt', {}, configured ? 'By file' : 'By order'),
    html('dd', {}, html('b', {}, kind.replace('_', ' --')), ` ${scope}${period}`, reason && `: ${reason}`,
      coversNoEntry && [' ', tag('covers no entry')],
      Boolean(ha) && kind !== 'down' && [' ', tag('not carried over')]));
}

function consequence({ gate, groups }) {
  if (!gate.open) return '';
  const needed = total(groups, (group) => group.removals.needed);
  const permitted = total(groups, (group) => group.removals.permitted);
  return needed ? `${figure(permitted)} of ${counted(needed, 'needed removal')} permitted.` : 'None is needed.';
}

function showGate(status, history) {
  const { words, tone } = stateOfGate(status);
  byId('gate').className = `card ${tone}`;
  show(byId('gate-title'), words);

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

function showRequests({ requests, groups, reload_error: reloadError, orders, ha }) {
  const tone = toneOf(requests);
  byId('requests').className = `card ${reloadError && tone === 'good' ? 'warn' : tone}`;
  document.body.classList.toggle('amiss', tone !== 'good');
  show(byId('headline'), summaryOf(requests));
  const more = groups.some((group) => group.lower_bounds.requests) && ' A Factory that cannot be read may hold more.';
  show(byId('requests-summary'),
    requests.sent > 0 && [`${counted(requests.sent, 'request')} sent, for ${counted(requests.idle_pilots, 'queued pilot')}.`, more]);
  show(byId('obstacles'),
    firstFew('obstacles', requests.obstacles, 2, obstacle),
    reloadError && causeAndRemedy([html('b', {}, 'The last reload failed'), ', so the old configuration is in force: ', reloadError],
      'mend the file, try it with `glidepath check --offline`, and reload'),
    firstFew('orders', orders, 2, (each) => order(each, ha)));
}

export const problemTag = (name) => tag(name.replaceAll('_', ' '), MILD_PROBLEMS.includes(name) ? 'warn' : 'bad');

function stateOfSites({ sick_sites: sites, sick_site_count: count, all_sites_seen: allSeen }) {
  if (count === 0) {
    return allSeen ? { words: 'No site has a problem', tone: 'good' } :
      { words: 'No problem is known, but not every site can be seen', tone: 'wait' };
  }
  const areMild = sites.length === count && sites.every(({ problem }) => MILD_PROBLEMS.includes(problem.name));
  return { words: `${allSeen ? '' : 'At least '}${counted(count, 'problem at a site', 'problems at sites')}`, tone: areMild ? 'warn' : 'bad' };
}

function showSickSites(status) {
  const { sick_sites: sites, sick_site_count: count, time } = status;
  const { words, tone } = stateOfSites(status);
  byId('sick').className = `card ${tone}`;
  show(byId('sick-title'), words);
  show(byId('sick-summary'), Object.entries(Object.groupBy(sites, ({ problem }) => problem.name))
    .map(([name, some]) => [problemTag(name), quiet(` ${sites.length < count ? '≥ ' : ''}${figure(some.length)} `)]));
  show(byId('sick-sites'), firstFew('sick', sites, 4, ({ site, entry_count: entries, problem }) =>
    html('div', { class: 'sick-site' },
      html('div', {}, link({ group: '', tier: '', filter: '', site }, site), html('div', {}, problemTag(problem.name),
        quiet(` for ${duration(unixTime(time) - unixTime(problem.since))}`, entries > 1 && `, in ${figure(entries)} rows`))),
      html('div', {}, prose(problem.detail), '.', html('div', { class: 'quiet' }, 'Try: ', prose(problem.remedy))))));
}

/** The budgets that need the operator, or soon will. */
const budgetAlarms = ({ tiers }) => tiers.flatMap(({ name, budget }) => {
  const trouble = budget && troubleOf(budget);
  return trouble?.tone ? [{ words: `Budget of ${name}: ${trouble.words}`, tone: trouble.tone }] : [];
});

/** All else that is wrong, as links under the headline: on a phone, the cards that tell of it are several screens down. */
function showAlarms(status) {
  const { gate, ha, sources, credentials, groups, sick_site_count: sick, warning_count: warnings } = status;
  const alarm = (section, { words, tone }) => html('button', { type: 'button', class: `tag ${tone}`, 'data-section': section }, words);
  const some = (section, tone, { length }, noun) => length > 0 && alarm(section, { words: counted(length, noun), tone });
  const unusable = credentials.filter(({ problem, refused_by: refusers }) => problem || refusers.length);
  show(byId('alarms'),
    !gate.open && !closedOnlyByFollowing(status) && alarm('gate', stateOfGate(status)),
    status.second_writers.length > 0 && alarm('obstacles', { words: SECOND_WRITER, tone: 'bad' }),
    ha?.takeover.possible === false && alarm('ha', stateOfTakeover(ha)),
    some('sources-section', 'bad', sources.filter(({ state }) => state === 'failing'), 'failing source'),
    some('credentials-section', 'bad', unusable, 'unusable credential'),
    some('groups-section', 'bad', groups.filter(({ view }) => view === 'blind'), 'blind group'),
    budgetAlarms(status).map((each) => alarm('tiers-section', each)),
    sick > 0 && alarm('sick', stateOfSites(status)),
    Boolean(status.reload_error) && alarm('obstacles', { words: 'The last reload failed', tone: 'warn' }),
    some('warnings-section', '', { length: warnings }, 'warning'));
}

/** The few words for the browser's tab. Good news stands there only if there is no bad. */
export function gistOf(status) {
  const summary = summaryOf(status.requests);
  const gate = stateOfGate(status);
  const bad = [
    REQUEST_TONES[status.requests.state] !== 'good' && summary,
    gate.tone === 'warn' && gate.words,
    status.ha?.takeover.possible === false && status.ha.takeover.summary,
    status.reload_error && 'The last reload failed',
  ];
  return bad.filter(Boolean).join(' · ') || summary;
}

/** `full` is the status with entries, if it has come. The brief one lists only the first sick sites and obstacles. */
export function showHeadline(brief, full, history) {
  const { requests, sick_sites: sites, sick_site_count: sick } = brief;
  const whole = (list, count, longer) => (count > list.length && longer?.length === count ? longer : list);
  const status = {
    ...brief,
    sick_sites: whole(sites, sick, full?.sick_sites),
    requests: { ...requests, obstacles: whole(requests.obstacles, requests.obstacle_count, full?.requests.obstacles) },
  };
  showRequests(status);
  showAlarms(status);
  showGate(status, history);
  showHa(status);
  showSickSites(status);
}
