// Jobs, slots and requests over the recent cycles, each on a scale of its own.

import { atLeast, byId, clock, duration, figure, firstFew, html, moment, quiet, show, svg } from './dom.js';

const PANELS = [
  { title: 'Jobs', series: { idle_jobs: 'idle', running_jobs: 'running' } },
  { title: 'Slots', series: { slots: 'in the pool' } },
  { title: 'Pilots requested', series: { request_idle: 'idle', request_max: 'at most' } },
];
const STYLES = ['first', 'second'];
const HEIGHT = 140;
const MARGIN = { left: 40, right: 2, top: 10, bottom: 18 };
const TICK_STEPS = [1, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 14400, 21600, 43200, 86400, 604800];

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });

/** A round figure, whose half is a whole one too. */
function ceiling(most) {
  if (most <= 10) return Math.max(2, most + (most % 2));
  const magnitude = 10 ** Math.floor(Math.log10(most));
  return [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].map((step) => Math.round(step * magnitude)).find((top) => top >= most);
}

/** Where a part is unknown, the sum of the rest is a lower bound. */
function sum(groups, series, cycle) {
  const present = groups.filter((group) => group.configured[cycle]);
  const whole = present.length > 0 && present.every((group) => group[series][cycle] !== null);
  const value = present.reduce((all, group) => all + (group[series][cycle] ?? group.at_least[series][cycle] ?? 0), 0);
  return { value: whole || value > 0 ? value : null, whole };
}

/** The pen lifts at an unknown figure and after a stall. Each stroke begins with a dot, so that a lone figure shows. */
function stroke(points, x, y) {
  return points.map(({ time, value, afterStall }, i) => {
    if (value === null) return '';
    const at = `${x(time).toFixed(1)} ${y(value).toFixed(1)}`;
    return i > 0 && points[i - 1].value !== null && !afterStall ? `L${at}` : `M${at}h0`;
  }).join('');
}

const causeOf = ({ reasons, sources }) => reasons.join(', ') + (sources.length ? ` (${sources.join(', ')})` : '');

const pastBlock = (block) =>
  html('li', {}, `Blocked for ${duration(block.until - block.from)} from ${moment(block.from)} by ${causeOf(block)}`);

export class Chart {
  #element = byId('chart');
  #cycles = [];
  #blocked = [];
  #from = 0;
  #to = 1;
  #width = 300;
  #cursor = null; // The time of the cycle that is pointed at.

  constructor() {
    const element = this.#element;
    show(element, PANELS.map(() => html('figure', {}, html('figcaption'), svg('svg', { 'aria-hidden': true }))));
    new ResizeObserver(() => this.#draw()).observe(element);
    for (const type of ['pointerdown', 'pointermove']) element.addEventListener(type, (event) => this.#followPointer(event));
    element.addEventListener('keydown', (event) => this.#followKey(event));
    // A finger that lifts has not left: its cycle stays until the reader touches something else.
    element.addEventListener('pointerleave', ({ pointerType }) => pointerType === 'touch' || this.#pointAt(null));
    element.addEventListener('blur', () => this.#pointAt(null));
  }

  /** An empty `group` is all of them, and an empty `span` all that the service remembers. */
  show(history, now, interval, { group, span }) {
    const groups = history.groups.filter(({ name }) => !group || name === group);
    const names = PANELS.flatMap((panel) => Object.keys(panel.series));
    this.#cycles = history.times
      .map((time, i) => ({
        time,
        afterStall: time - history.times[i - 1] > 3 * interval + 1,
        ...Object.fromEntries(names.map((name) => [name, sum(groups, name, i)])),
      }))
      .filter(({ time }) => time <= now + interval + 60) // Later ones are from before the clock was set back.
      .filter(({ time }) => !span || time >= now - Number(span));
    this.#to = Math.max(now, this.#cycles.at(-1)?.time ?? now);
    this.#blocked = history.blocked.filter(({ from }) => from <= this.#to + interval);
    this.#from = Math.min(this.#cycles[0]?.time ?? now, this.#to - 10);
    const past = this.#blocked.filter(({ until, sources }) => until > this.#from && sources.length).reverse();
    show(byId('blocks'), firstFew('blocks', past, 2, pastBlock));
    this.#draw();
  }

  #x = (time) =>
    MARGIN.left + ((time - this.#from) / (this.#to - this.#from)) * (this.#width - MARGIN.left - MARGIN.right);

  #pointed() {
    return this.#cycles.findLast(({ time }) => this.#cursor === null || time <= this.#cursor) ?? this.#cycles[0];
  }

  #pointAt(time) {
    this.#cursor = time;
    this.#draw();
  }

  #followPointer(event) {
    const box = event.target.closest('svg')?.getBoundingClientRect();
    if (!box) return;
    const distance = ({ time }) => Math.abs(this.#x(time) - (event.clientX - box.left));
    const nearest = this.#cycles.reduce((a, b) => (distance(b) < distance(a) ? b : a), this.#cycles[0]);
    this.#pointAt(nearest?.time ?? null);
  }

  #followKey(event) {
    const times = [...new Set(this.#cycles.map(({ time }) => time))];
    const stride = event.shiftKey ? 10 : 1;
    const step = { ArrowLeft: -stride, ArrowRight: stride, Home: -Infinity, End: Infinity }[event.key];
    if (!step || event.altKey || event.metaKey || times.length === 0) return;
    event.preventDefault();
    this.#pointAt(times[Math.min(Math.max(times.indexOf(this.#pointed().time) + step, 0), times.length - 1)]);
  }

  #draw() {
    const pointed = this.#pointed();
    const words = ({ value = null, whole } = {}) => (whole ? figure(value) : atLeast(value));
    PANELS.forEach(({ title, series }, i) => {
      const [caption, canvas] = this.#element.children[i].children;
      show(caption, html('b', {}, title), Object.entries(series).map(([name, label], n) => html('span', {},
        html('span', { class: `swatch ${STYLES[n]}` }), words(pointed?.[name]), ' ', quiet(label))));
      this.#width = canvas.clientWidth || this.#width;
      show(canvas, this.#shading(), this.#timeAxis(), this.#lines(Object.keys(series)),
        pointed !== undefined && this.#cursor !== null && this.#upright('cursor', pointed.time));
    });
    const block = pointed && this.#blocked.find(({ from, until }) => from <= pointed.time && pointed.time < (until ?? Infinity));
    byId('moment').setAttribute('aria-live', this.#cursor === null ? 'off' : 'polite');
    show(byId('moment'), pointed ? `Figures as of ${moment(pointed.time)}` : 'No cycle has ended in this span.',
      block ? `, in a period blocked by ${causeOf(block)}` : '');
  }

  #upright(style, time) {
    return svg('line', { class: style, x1: this.#x(time), x2: this.#x(time), y1: MARGIN.top, y2: HEIGHT - MARGIN.bottom });
  }

  #shading() {
    return this.#blocked.filter(({ until }) => (until ?? Infinity) > this.#from).map(({ from, until }) => {
      const x = this.#x(Math.max(from, this.#from));
      const width = Math.max(1, this.#x(Math.min(until ?? Infinity, this.#to)) - x);
      return svg('rect', { class: 'blocked', x, width, y: MARGIN.top, height: HEIGHT - MARGIN.top - MARGIN.bottom });
    });
  }

  #timeAxis() {
    const least = (this.#to - this.#from) / (this.#width / 90);
    const step = TICK_STEPS.find((each) => each >= least) ?? Math.ceil(least / 86400) * 86400;
    const label = (time) => (step >= 86400 ? moment(time).slice(5, 10) : clock(time).slice(0, step < 60 ? 8 : 5));
    const ticks = [];
    for (let time = Math.ceil(this.#from / step) * step; time <= this.#to; time += step) {
      if (this.#x(time) > this.#width - 26) break;
      ticks.push(svg('text', { x: this.#x(time), y: HEIGHT - 3, 'text-anchor': 'middle' }, label(time)));
    }
    return ticks;
  }

  #lines(names) {
    const top = ceiling(Math.max(0, ...this.#cycles.flatMap((cycle) => names.map((name) => cycle[name].value ?? 0))));
    const y = (value) => HEIGHT - MARGIN.bottom - (value / top) * (HEIGHT - MARGIN.top - MARGIN.bottom);
    const grid = [0, top / 2, top].map((value) => [
      svg('line', { class: 'grid', x1: MARGIN.left, x2: this.#width - MARGIN.right, y1: y(value), y2: y(value) }),
      svg('text', { x: MARGIN.left - 6, y: y(value) + 4, 'text-anchor': 'end' }, compact.format(value)),
    ]);
    const line = (name, style, wholeOnly) => svg('path', {
      class: style,
      d: stroke(this.#cycles.map(({ time, afterStall, [name]: { value, whole } }) =>
        ({ time, afterStall, value: whole || !wholeOnly ? value : null })), this.#x, y),
    });
    return [grid, names.map((name, n) => [line(name, STYLES[n], true), line(name, `${STYLES[n]} partial`, false)])];
  }
}
