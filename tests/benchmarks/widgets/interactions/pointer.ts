// Clicks, drags, scrolling and tabs on pages without a library.

import { click, doubleClick, drag, hover, rightClick, scroll, typeText } from '../../support/steps.ts';
import { defineInteraction as define } from '../interaction.ts';

const REPORT = `onclick="top.state='clicked'"`;
const renderButton = (style = '') => `<button ${REPORT} style="${style}">Go</button>`;
const renderFrame = (style: string) =>
  `<iframe style="width:600px;height:400px;margin:120px;${style}" src="/echo?html=${encodeURIComponent(renderButton('margin:300px 0 0 480px'))}"></iframe>`;
const defineClick = (name: string, html: string) => define(`click/${name}`, html, [click('Go')], 'clicked');

const NATIVE_SOURCE = `<div draggable=true ondragstart="event.dataTransfer.setData('text','card')" style="width:99px;padding:20px">Card</div>`;
const NATIVE_ZONE = `<div ondragover="event.preventDefault()" ondrop="state=event.dataTransfer.getData('text')" style="padding:40px">Done</div>`;
const renderPointerDrag = (gap: number, script: string) =>
  `<body style="user-select:none"><div id=card style="width:99px;padding:20px">Card</div><div id=zone style="margin-top:${gap}px;padding:40px">Done</div>
<script>let isActive;onpointerup=event=>{if(isActive&&event.target==zone)zone.append(state='card')};${script}</script>`;
const DRAG = [drag('Card', 'Done')];
const TAB_PAGE = `<input id=field aria-label=Name><a target=_blank href="/echo?html=<h1>Terms</h1>">Terms</a><button onclick="state=field.value">Send</button>`;
const OPEN_TAB = [typeText('Name', 'Ada'), click('Terms')];

export const pointerInteractions = [
  defineClick('button', renderButton()),
  defineClick('below-the-fold', renderButton('margin-top:3000px')),
  defineClick('smooth-scrolling', `<style>html{scroll-behavior:smooth}</style>${renderButton('margin-top:3000px')}`),
  defineClick('rotated', renderButton('margin:99px;rotate:70deg')),
  defineClick('wrapped-link', `<p style="width:60px">aaaa <a href=# aria-label=Go ${REPORT}>bb cc</a> dddd`),
  defineClick('partly-off-screen', renderButton('position:fixed;left:-90px;width:120px')),
  defineClick(
    'moving',
    `<style>@keyframes slide{from{margin-left:600px}}</style>${renderButton('animation:slide 1s')}`,
  ),
  defineClick(
    'overlay-removed-later',
    `${renderButton()}<div id=cover style="position:fixed;inset:0"></div><script>setTimeout(()=>cover.remove(),900)</script>`,
  ),
  defineClick(
    'under-fixed-header',
    `<div style="position:fixed;top:0;height:450px;width:100%;background:#eee"></div>${renderButton('margin:2000px 0')}`,
  ),
  defineClick(
    'behind-sticky-column',
    `<div id=pane style="width:600px;overflow:auto"><div style="display:flex;width:2000px"><div style="position:sticky;left:0;flex:0 0 350px;background:#eee">Row</div>
<div style="margin-left:400px">${renderButton()}</div></div></div><script>pane.scrollLeft=1400</script>`,
  ),
  defineClick(
    'popover-in-clipped-parent',
    `<div style="position:relative;overflow:hidden;height:20px"><div id=menu popover=manual style="position:absolute;inset:90px auto auto 9px">${renderButton()}</div></div><script>menu.showPopover()</script>`,
  ),
  defineClick(
    'dialog-in-transparent-parent',
    `<div style="opacity:0"><dialog id=box>${renderButton()}</dialog></div><script>box.showModal()</script>`,
  ),
  defineClick('display-contents', `<button ${REPORT} style="display:contents"><span>Go</span></button>`),
  defineClick('scaled-iframe', renderFrame('transform:scale(.9,.5)')),
  defineClick('rotated-iframe', renderFrame('transform:rotate(25deg)')),
  defineClick('iframe-with-border', renderFrame('border:40px solid;padding:30px;zoom:.8')),
  defineClick(
    'svg-ring',
    `<svg width=300 height=300><circle role=button aria-label=Go ${REPORT} cx=150 cy=150 r=120 fill=none stroke=black stroke-width=6 /></svg>`,
  ),
  defineClick(
    'svg-group',
    `<svg width=300 height=300><g role=button aria-label=Go ${REPORT}><rect width=9 height=9 /><rect x=280 y=280 width=9 height=9 /></g></svg>`,
  ),
  defineClick(
    'canvas-semantics',
    `<canvas width=600 height=300></canvas><div style="position:absolute;left:20px;top:20px;opacity:0"><div role=button ${REPORT} style="padding:20px">Go</div></div>`,
  ),
  define('click/covered', `${renderButton()}<div style="position:fixed;inset:0"></div>`, [click('Go')], 'clicked', {
    isRefusedByPage: true,
  }),
  define(
    'hover/menu',
    `<style>div:not(:hover) button{display:none}</style><div><span>Account</span>${renderButton()}</div>`,
    [hover('Account'), click('Go')],
    'clicked',
  ),
  define(
    'double-click/event-order',
    `<button onclick="state=(state??'')+event.detail" ondblclick="state+='d'">File</button>`,
    [doubleClick('File')],
    '12d',
  ),
  define(
    'double-click/table-cell',
    `<table ondblclick="state=event.target.textContent"><tr><td>Alpha<td>Beta</table>`,
    [doubleClick('Beta')],
    'Beta',
  ),
  define(
    'double-click/rerendered-row',
    `<div onclick="if(event.detail==2)state='opened';this.innerHTML='<button>File</button>'"><button>File</button></div>`,
    [doubleClick('File')],
    'opened',
  ),
  define(
    'right-click/menu',
    `<p oncontextmenu="menu.hidden=false;return false">File</p><div id=menu hidden>${renderButton()}</div>`,
    [rightClick('File'), click('Go')],
    'clicked',
  ),
  define('right-click/no-menu', `<p>File</p>${renderButton()}`, [rightClick('File'), click('Go')], 'clicked'),
  define('drag/native', NATIVE_SOURCE + NATIVE_ZONE, DRAG, 'card'),
  define('drag/native-far', `${NATIVE_SOURCE}<div style="height:2500px"></div>${NATIVE_ZONE}`, DRAG, 'card'),
  define(
    'drag/native-in-scrolled-list',
    `<div style="height:200px;overflow:auto">${NATIVE_ZONE}<div style="height:900px"></div>${NATIVE_SOURCE}</div>`,
    DRAG,
    'card',
  ),
  define('drag/native-not-accepted', `${NATIVE_SOURCE}<div style="padding:40px">Done</div>`, DRAG, 'card', {
    isRefusedByPage: true,
  }),
  define('drag/pointer', renderPointerDrag(150, 'card.onpointerdown=()=>isActive=true'), DRAG, 'card'),
  define('drag/pointer-far', renderPointerDrag(2500, 'card.onpointerdown=()=>isActive=true'), DRAG, 'card'),
  define(
    'drag/hold-timer',
    renderPointerDrag(
      150,
      'let timer;card.onpointerdown=()=>timer=setTimeout(()=>isActive=true,400);onpointermove=()=>clearTimeout(timer)',
    ),
    DRAG,
    'card',
  ),
  define(
    'drag/hold-timestamp',
    renderPointerDrag(
      150,
      'let start;card.onpointerdown=()=>start=Date.now();onpointermove=()=>{if(start)isActive??=Date.now()-start>200}',
    ),
    DRAG,
    'card',
  ),
  define('drag/not-draggable', renderPointerDrag(150, ''), DRAG, 'card', { isRefusedByPage: true }),
  define('scroll/page', '<p style="height:4000px">Text</p>', [scroll('down')], true, {
    stateExpression: 'scrollY>500',
  }),
  define(
    'scroll/container',
    '<div id=pane style="width:300px;overflow:auto"><p style="width:3000px"><b>Wide</b></p></div>',
    [scroll('right', 'Wide')],
    true,
    { stateExpression: 'pane.scrollLeft>200' },
  ),
  define(
    'scroll/wheel-listener',
    '<body style="margin:0"><div style="height:100vh;overflow:hidden" onwheel="state=event.deltaY>0">Slides</div>',
    [scroll('down')],
    true,
  ),
  define(
    'scroll/wheel-pane-in-long-page',
    '<div style="height:200px;overflow:hidden" onwheel="state=event.deltaY>0;return false"><b>Slides</b></div><p style="height:4000px">',
    [scroll('down', 'Slides')],
    true,
  ),
  define('tabs/close', TAB_PAGE, [...OPEN_TAB, { do: 'close_tab' }, click('Send')], 'Ada'),
  define('tabs/back', TAB_PAGE, [...OPEN_TAB, { do: 'back' }, click('Send')], 'Ada'),
  define(
    'tabs/switch',
    TAB_PAGE,
    [...OPEN_TAB, { do: 'switch_tab', index: 0 }, click('Send'), { do: 'switch_tab' }, { do: 'close_tab' }],
    'Ada',
  ),
];
