// The tiers: their cores against their caps, and their budgets.

import { byId, counted, duration, html, link, moment, prose, quiet, show, svg, tag, unixTime } from './dom.js';

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const hundredths = new Intl.NumberFormat('en', { minimumFractionDigits: 2, maximumFractionDigits: 2 });

function amount(value, isLowerBound = false) {
  if (value === null) return '?';
  return (isLowerBound ? '≥\u00a0' : '') + (value >= 1000 || Number.isInteger(value) ? whole : hundredths).format(value);
}

const day = (iso) => html('span', { class: 'day' }, iso.split('T')[0]);

/** Each part is a figure and its style. What they leave of `all` is free, unless `isKnown` is false. */
function meter(all, parts, isKnown) {
  const scale = 100 / Math.max(all, parts.reduce((sum, [value]) => sum + value, 0), Number.MIN_VALUE);
  let x = 0;
  return svg('svg', { class: `meter ${isKnown ? '' : 'open-ended'}`, 'aria-hidden': true },
    parts.filter(([value]) => value > 0).map(([value, style]) => {
      const left = x;
      x += value * scale;
      return svg('rect', { class: style, x: `${left}%`, width: `${x - left}%`, height: '100%' });
    }));
}

const keyed = (style, value, words) => html('span', { class: 'keyed' }, html('i', { class: style }), html('b', {}, value), ` ${words}`);

function cores({ cores: all, running_cores: running, queued_cores: queued, cores_are_lower_bounds: partial, max_cores: most }) {
  return html('div', {},
    html('div', {}, html('b', {}, amount(all, partial)), most === null ? [' cores', quiet(', with no cap')] : ` of at most ${amount(most)} cores`),
    most !== null && meter(most, [[running, 'used'], [all - running, 'promised']], !partial),
    quiet(`${amount(running, partial)} running, ${amount(queued, partial)} queued`));
}

/** The words and the tone of a budget that is not simply open. */
export function troubleOf({ state, faulty, lasts, until }) {
  if (faulty) return { words: state.replaceAll('_', ' '), tone: 'bad' };
  if (state === 'exhausted') return { words: state, tone: 'warn' };
  if (state !== 'open') return { words: state.replaceAll('_', ' '), tone: '' };
  return lasts === false && until ? { words: 'runs out early', tone: 'warn' } : null;
}

function forecast({ state, lasts, until, runs_out_at: runsOut, burn_rate: rate }) {
  if (state !== 'open') return null;
  if (lasts === null) return quiet('When it runs out is not known yet.');
  return [`At ${amount(rate)} an hour it `, lasts ? (until ? 'lasts the period' : 'does not run out') : html('b', {}, 'runs out on ', day(runsOut)), '.'];
}

function budgetOf(budget) {
  const { amount: all, until, spent, committed, left, detail, remedy, provider, counted_since: countedSince } = budget;
  const trouble = troubleOf(budget);
  return html('div', { class: 'budget' },
    html('div', {}, 'A budget of ', html('b', {}, amount(all)), until && [' through ', day(new Date(Date.parse(until) - 1).toISOString())], ' ',
      trouble && tag(trouble.words, trouble.tone)),
    meter(all, [[spent, 'used'], [committed, 'promised']], left !== null),
    html('div', { class: 'key' }, keyed('used', amount(spent, budget.spent_is_lower_bound), 'spent'),
      keyed('promised', amount(committed), 'committed'), keyed('', amount(left), 'left')),
    html('div', {}, forecast(budget), detail && prose(detail), remedy && html('div', { class: 'quiet' }, 'Try: ', prose(remedy))),
    countedSince && html('div', { class: 'quiet' }, `Counted since ${moment(unixTime(countedSince))}.`),
    provider && html('div', { class: 'quiet' }, `The provider counted ${amount(provider.spent)} at ${moment(unixTime(provider.as_of))}.`));
}

function tierRow(tier) {
  const { name, entry_count: entries, after_seconds: after, budget } = tier;
  return html('div', { class: 'tier' },
    html('div', {}, html('h3', {}, link({ group: '', site: '', filter: '', tier: name }, name)),
      quiet(counted(entries, 'entry', 'entries'), after > 0 && `, for jobs that have waited ${duration(after)}`)),
    cores(tier), budget && budgetOf(budget));
}

export function showTiers({ tiers }) {
  byId('tiers-section').hidden = tiers.length === 0;
  show(byId('tiers'), tiers.map(tierRow));
}
