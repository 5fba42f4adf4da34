// The card of `ha`: whether the other instance could take over, and who leads where.

import { byId, causeAndRemedy, html, prose, show, tag } from './dom.js';

export const stateOfTakeover = ({ takeover }) => ({ words: takeover.summary, tone: takeover.possible ? 'good' : 'warn' });

const fact = (label, ...text) => html('dl', {}, html('dt', {}, label), html('dd', {}, text));

export function showHa({ ha }) {
  byId('ha').hidden = !ha;
  if (!ha) return;
  const { words, tone } = stateOfTakeover(ha);
  byId('ha').className = `card ${tone}`;
  show(byId('ha-title'), words);
  show(byId('ha-summary'), `${ha.summary}.`);
  const leaders = { self: `${ha.instance} leads`, peer: `${ha.peer} leads`, nobody: 'nobody leads', unknown: 'the leader is unknown' };
  const isSplit = new Set(ha.factories.map(({ leader }) => leader)).size > 1;
  show(byId('ha-details'),
    ha.takeover.obstacles.map(({ kind, detail, remedy }) => causeAndRemedy([prose(detail), ' ', tag(kind)], remedy)),
    isSplit && ha.factories.map(({ factory, leader }) => fact('Factory', html('b', {}, factory), `: ${leaders[leader]}`)),
    ha.unshared_orders.map(({ detail }) => fact('Orders', prose(detail))));
}
