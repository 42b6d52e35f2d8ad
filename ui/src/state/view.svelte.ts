import { tick } from 'svelte';
import { MediaQuery } from 'svelte/reactivity';

import type { PickKind } from '../task/picking';

export type PageName = 'run' | 'history' | 'approvals' | 'compare' | 'video' | 'settings';
type Tool = 'explain' | 'mask' | PickKind;
export type Theme = 'system' | 'light' | 'dark';

const systemIsDark = new MediaQuery('prefers-color-scheme: dark');

/** Layout and selection state. It does not affect any run. */
class ViewState {
  page: PageName = $state('run');
  panel: 'decision' | 'task' = $state('decision');
  tab: 'elements' | 'result' | 'notes' | 'request' = $state('elements');
  popover: string | undefined = $state();
  showBoxes = $state(true);
  showShortcuts = $state(false);
  /** Expands the step's details over the decision pane. */
  detailsExpanded = $state(false);
  /** The tool that handles clicks on the page. With no tool, a click chooses an option. */
  tool: Tool | undefined = $state();
  readonly pickKind = $derived(this.tool === 'explain' || this.tool === 'mask' ? undefined : this.tool);
  /** The hovered or focused control. Views other than `source` scroll it into view. */
  highlight: { id: number; source: 'page' | 'table' | 'chart' } | undefined = $state.raw();
  /** Directories of the runs checked in History. */
  checkedRunIds: string[] = $state([]);
  #theme = $state((localStorage.getItem('theme') ?? 'system') as Theme);

  get theme() {
    return this.#theme;
  }

  set theme(theme: Theme) {
    this.#theme = theme;
    localStorage.setItem('theme', theme);
  }

  get dark() {
    return this.#theme === 'system' ? systemIsDark.current : this.#theme === 'dark';
  }

  /** Shows the run page and focuses the element with `id`. */
  async focusElement(id: 'url' | 'prompt') {
    this.page = 'run';
    await tick();
    document.getElementById(id)?.focus();
  }

  toggleTool(tool: Tool) {
    this.tool = this.tool === tool ? undefined : tool;
  }

  /** Returns event handlers that highlight control `id` while their element is hovered or focused. */
  getHighlightHandlers(id: number | null | undefined, source: 'page' | 'table' | 'chart') {
    const enter = () => (this.highlight = typeof id === 'number' ? { id, source } : undefined);
    const leave = () => (this.highlight = undefined);
    return { onpointerenter: enter, onfocus: enter, onpointerleave: leave, onblur: leave };
  }
}

export const view = new ViewState();
