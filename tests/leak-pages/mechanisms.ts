// The ways in which a generated page paints its planted value. Only that value has `MARKER_COLOR`.

export const MARKER_COLOR = '#f0f';
/** A secret, except in a control run. */
const SECRET = 'MARMALADE';
/** Private only through its label or a selector mask. */
const UNKNOWN_VALUE = 'OLEANDER';

export const STYLE_SHEET = `
  .value, .value :is(input, textarea, select, option), .value ::placeholder { color: ${MARKER_COLOR}; font: bold 30px sans-serif }
  .value { width: max-content }
  .value label { color: #000; font-size: 14px }
  .value :is(input, textarea, select) { width: 230px; border: 1px solid #888 }
  [data-after]::after { content: attr(data-after) }
  .variable::before { content: var(--text) }
  [data-tip] { position: relative; width: 20px; height: 20px }
  [data-tip]::after { content: attr(data-tip); position: absolute; top: 60px; left: 30px; transform: translateY(-30%) }
  [data-marker]::marker { content: attr(data-marker) }`;

type Mechanism = (host: HTMLElement, isControl: boolean) => void;

const setMarkup =
  (markup: string): Mechanism =>
  (host) =>
    host.setHTMLUnsafe(markup);

function drawCanvas(): HTMLCanvasElement {
  const canvas = Object.assign(document.createElement('canvas'), { width: 240, height: 50 });
  const context = canvas.getContext('2d');
  if (context)
    Object.assign(context, { font: 'bold 30px sans-serif', fillStyle: MARKER_COLOR }).fillText(SECRET, 4, 36);
  return canvas;
}

const toSvgUrl = (content: string, width: number, height: number): string =>
  `data:image/svg+xml,${encodeURIComponent(`<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" fill="${MARKER_COLOR}">${content}</svg>`)}`;

export const MECHANISMS: Record<string, Mechanism> = {
  text: setMarkup(SECRET),
  'split text': setMarkup(`<b>${SECRET.slice(0, 4)}</b><span hidden>x</span><i>${SECRET.slice(4)}</i>`),
  'text shadow': setMarkup(`<span style="text-shadow:40px 70px ${MARKER_COLOR}">${SECRET}</span>`),
  'drop shadow': setMarkup(`<div style="filter:drop-shadow(-30px 60px ${MARKER_COLOR})">${SECRET}</div>`),
  reflection: setMarkup(`<div style="-webkit-box-reflect:below 20px">${SECRET}</div>`),
  'generated attribute': setMarkup(`<span data-after="${SECRET}"></span>`),
  'generated variable': setMarkup(`<div class=variable style='--text:"${SECRET}"'></div>`),
  'generated tooltip': setMarkup(`<div data-tip="${SECRET}"></div>`),
  'list marker': setMarkup(`<ul style="margin-left:180px"><li data-marker="${SECRET}"></ul>`),
  'input value': (host) => host.append(Object.assign(document.createElement('input'), { value: SECRET })),
  placeholder: setMarkup(`<textarea rows=1 placeholder="${SECRET}"></textarea>`),
  'alt text': setMarkup(`<img src="data:," alt="${SECRET}">`),
  select: setMarkup(`<select><option>${SECRET}<option label="${SECRET}"></select>`),
  'svg use': setMarkup(
    `<svg width=240 height=50 fill="${MARKER_COLOR}"><defs><text id=word y=36>${SECRET}</text></defs><use href=#word /></svg>`,
  ),
  'svg image': setMarkup(`<img src="${toSvgUrl(`<text y="36" font-size="34">${SECRET}</text>`, 240, 50)}">`),
  canvas: (host) => host.append(drawCanvas()),
  'exported canvas': (host) => host.append(Object.assign(new Image(), { src: drawCanvas().toDataURL() })),
  'closed shadow root': (host) =>
    host.appendChild(document.createElement('div')).attachShadow({ mode: 'closed' }).append(SECRET),
  'declarative shadow root': setMarkup(`<div><template shadowrootmode=closed>${SECRET}</template></div>`),
  marquee: setMarkup(`<marquee width=260 scrollamount=30 behavior=alternate>${SECRET}</marquee>`),
  'labelled field': (host, isControl) =>
    host.setHTMLUnsafe(
      `<label>${isControl ? 'Plant' : 'API key'}</label><div><input readonly value=${UNKNOWN_VALUE}></div>`,
    ),
  'selector mask': setMarkup(`<div class=customer><p style="position:absolute;margin:20px">${UNKNOWN_VALUE}</div>`),
  'second-factor image': (host, isControl) =>
    host.setHTMLUnsafe(
      `<label>${isControl ? 'Our logo' : 'Scan this with your authenticator app'}</label><br>
      <img class=picture src="${toSvgUrl('<rect width="90" height="90"/>', 90, 90)}">`,
    ),
};
