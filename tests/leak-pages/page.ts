// Builds a page from `?seed=`: one mechanism paints a value, in one placement, with one motion. `frame_leaks.rs` runs it.
import { MECHANISMS, STYLE_SHEET } from './mechanisms';

declare function hit(value: string): void;

const parameters = new URLSearchParams(location.search);
const seed = Number(parameters.get('seed'));
const isControl = parameters.has('control');
const MOTION_DURATION_MS = 350;

let randomState = seed;
/** Mulberry32. */
function getRandom(limit: number): number {
  randomState = (randomState + 0x6d2b79f5) | 0;
  let bits = Math.imul(randomState ^ (randomState >>> 15), 1 | randomState);
  bits = (bits + Math.imul(bits ^ (bits >>> 7), 61 | bits)) ^ bits;
  return Math.floor((((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32) * limit);
}

function pickEntry<T>(options: Record<string, T>, index = getRandom(Object.keys(options).length)): [string, T] {
  const entries = Object.entries(options);
  return entries[index % entries.length] as [string, T];
}

const sleep = (ms: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, ms));

function appendElement(parent: Element, style: string, tagName = 'div'): HTMLElement {
  const element = parent.appendChild(document.createElement(tagName));
  element.style.cssText = style;
  return element;
}

function blockMainThread(ms: number): void {
  for (const endTime = performance.now() + ms; performance.now() < endTime;);
}

/** Calls `step` in each animation frame, with a progress from 0 to 1. */
async function animateByScript(step: (progress: number) => void): Promise<void> {
  const startTime = performance.now();
  for (let progress = 0; progress < 1;) {
    await new Promise(requestAnimationFrame);
    progress = Math.min(1, (performance.now() - startTime) / MOTION_DURATION_MS);
    step(progress);
  }
}

// Consecutive seeds cover every mechanism.
const [mechanismName, mechanism] = pickEntry(MECHANISMS, seed);
const position = `left:${20 + getRandom(200)}px;top:${50 + getRandom(120)}px`;

function paintValue(parent: Element): void {
  const host = document.createElement('div');
  host.className = 'value';
  mechanism(host, isControl);
  parent.append(host);
}

const paintInFrame = (origin: string, style: string) => async (stage: HTMLElement) => {
  const frame = appendElement(stage, `width:330px;height:170px;border:4px solid #ccc;padding:6px;${style}`, 'iframe');
  frame.setAttribute('src', `${origin}/page${location.search}&frame`);
  await new Promise((resolve) => frame.addEventListener('load', resolve));
};
const paintInBox = (style: string) => (stage: HTMLElement) => paintValue(appendElement(stage, style));
const otherOrigin = location.origin.replace('127.0.0.1', 'localhost');

const PLACEMENTS: Record<string, (stage: HTMLElement) => unknown> = {
  'in flow': paintValue,
  'aria-hidden': (stage) => paintValue(Object.assign(appendElement(stage, ''), { ariaHidden: 'true' })),
  'fixed in an off-screen parent': (stage) =>
    paintValue(appendElement(appendElement(stage, 'position:absolute;top:2500px'), `position:fixed;${position}`)),
  sticky: (stage) => paintValue(appendElement(appendElement(stage, 'height:900px'), 'position:sticky;top:60px')),
  rotated: paintInBox(`rotate:${getRandom(90) - 45}deg;width:260px`),
  zoomed: paintInBox('zoom:1.3'),
  popover: (stage) => {
    const popover = appendElement(stage, `margin:0;overflow:visible;pointer-events:none;${position}`);
    popover.popover = 'manual';
    popover.showPopover();
    paintValue(popover);
  },
  'revealed later': async (stage) => {
    const panel = appendElement(stage, 'display:none');
    paintValue(panel);
    await sleep(100);
    panel.style.display = '';
  },
  'zoomed iframe': paintInFrame(location.origin, 'zoom:1.25'),
  'stretched cross-site iframe': paintInFrame(otherOrigin, 'transform:scale(.9,1.3);transform-origin:top left'),
  'flipped iframe': paintInFrame(location.origin, 'transform:rotate(170deg)'),
};

const playAnimation =
  (keyframes: PropertyIndexedKeyframes, easing: string, blockMs: number) => async (stage: HTMLElement) => {
    const animation = stage.animate(keyframes, { duration: MOTION_DURATION_MS, delay: blockMs && 80, easing });
    await animation.ready;
    await sleep(30);
    blockMainThread(blockMs);
    await animation.finished;
  };

const MOTIONS: Record<string, (stage: HTMLElement) => unknown> = {
  none: () => sleep(150),
  flash: async (stage) => {
    await sleep(getRandom(50));
    stage.remove();
  },
  'script animation': (stage) => animateByScript((progress) => (stage.style.margin = `${progress * 150}px`)),
  'transform animation': playAnimation(
    { transform: ['none', 'translate(60%, 150px)'] },
    'cubic-bezier(.3,-.6,.6,1.7)',
    0,
  ),
  'jump during a long task': playAnimation({ translate: ['200px 160px', '210px 160px'] }, 'linear', 500),
  'spin during a long task': playAnimation({ rotate: ['0deg', '360deg'], scale: [1, 1.3] }, 'ease', 400),
  transition: async (stage) => {
    stage.style.transition = `transform ${MOTION_DURATION_MS}ms`;
    stage.getBoundingClientRect();
    stage.style.transform = 'translate(180px, 120px) scale(.7)';
    await sleep(MOTION_DURATION_MS);
  },
  'script scroll': () => animateByScript((progress) => scrollTo(0, Math.sin(progress * Math.PI) * 200)),
  'smooth scroll during a long task': async (stage) => {
    stage.style.marginTop = '600px';
    scrollTo({ top: 650, behavior: 'smooth' });
    await sleep(60);
    blockMainThread(300);
    await sleep(150);
  },
  'view transition': async (stage) => {
    await sleep(50);
    await document.startViewTransition(() => stage.remove()).finished;
  },
  'open picker': async () => {
    await new Promise((resolve) => {
      addEventListener('click', resolve);
      setTimeout(resolve, 600);
    });
    if (navigator.userActivation.isActive) document.querySelector('select')?.showPicker();
    await sleep(200);
  },
};

async function runScenario(): Promise<void> {
  const [placementName, placement] = pickEntry(PLACEMENTS);
  const [motionName, motion] = pickEntry(
    MOTIONS,
    mechanismName === 'select' && getRandom(2) ? Object.keys(MOTIONS).length - 1 : undefined,
  );
  document.body.style.cssText = 'margin:0;height:3000px';
  appendElement(document.body, 'position:fixed;top:0;font:20px sans-serif').append(`Page ${seed}`);
  // An approval's thumbnail is cropped to its target, so the target fills the viewport.
  appendElement(
    document.body,
    'position:fixed;inset:0;z-index:9;border:0;background:none;padding-top:370px',
    'button',
  ).append('Pay now');
  const stage = appendElement(document.body, `position:absolute;width:340px;min-height:60px;${position}`);
  // A third of the pages have the value in their first frame.
  if (getRandom(3) > 0) await sleep(200 + getRandom(200));
  try {
    await placement(stage);
    await motion(stage);
  } finally {
    hit(`${seed}: ${mechanismName}, ${placementName}, ${motionName}`);
  }
}

document.head.appendChild(document.createElement('style')).append(
  STYLE_SHEET,
  `::view-transition-old(root) { animation: slide ${MOTION_DURATION_MS}ms }
  ::view-transition-new(root) { opacity: 0; animation: none }
  @keyframes slide { to { translate: 200px 100px } }`,
);
if (parameters.has('frame')) paintValue(document.body);
else void runScenario();
