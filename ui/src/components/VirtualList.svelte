<!-- A list of fixed-height rows that renders only the visible ones. Arrow keys move focus among their buttons. -->
<script lang="ts" generics="Item">
  import { type Snippet, tick, untrack } from 'svelte';

  interface Props {
    label: string;
    items: Item[];
    rowHeight: number;
    /** Index of a row to keep in view. */
    scrollToIndex?: number;
    onmove?: (index: number) => void;
    /** Receives the item, the `tabindex` for its button (the list is a single tab stop) and its index. */
    row: Snippet<[Item, number, number]>;
  }

  const { label, items, rowHeight, scrollToIndex = -1, onmove, row }: Props = $props();
  const OVERSCAN_ROWS = 4;
  /** `null` after unmount, when a scroll event or `moveFocus` can still be pending. */
  let scroller: HTMLElement | null;
  let scrollTop = $state(0);
  let viewportHeight = $state(0);
  const renderedCount = $derived(Math.ceil(viewportHeight / rowHeight) + 2 * OVERSCAN_ROWS);
  const firstIndex = $derived(
    Math.max(0, Math.min(Math.floor(scrollTop / rowHeight) - OVERSCAN_ROWS, items.length - renderedCount)),
  );

  const tabStopIndex = $derived(
    scrollToIndex >= firstIndex && scrollToIndex < firstIndex + renderedCount
      ? scrollToIndex
      : Math.min(Math.ceil(scrollTop / rowHeight), items.length - 1),
  );

  function scrollIntoView(index: number) {
    const targetTop = Math.min(index * rowHeight, Math.max(scrollTop, (index + 1) * rowHeight - viewportHeight));
    if (scroller && targetTop !== scrollTop) scroller.scrollTop = scrollTop = targetTop;
  }

  $effect(() => {
    if (scrollToIndex >= 0 && viewportHeight > 0) untrack(() => scrollIntoView(scrollToIndex));
  });

  async function moveFocus(event: KeyboardEvent) {
    const fromIndex = Number((event.target as HTMLElement).closest('li')?.ariaPosInSet) - 1;
    const pageSize = Math.floor(viewportHeight / rowHeight);
    const keyOffsets = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -pageSize,
      PageDown: pageSize,
      Home: -Infinity,
      End: Infinity,
    };
    if (!(event.key in keyOffsets) || Number.isNaN(fromIndex)) return;
    event.preventDefault();
    const toIndex = Math.max(
      0,
      Math.min(fromIndex + keyOffsets[event.key as keyof typeof keyOffsets], items.length - 1),
    );
    scrollIntoView(toIndex);
    onmove?.(toIndex);
    await tick();
    scroller?.querySelector<HTMLElement>(`[aria-posinset="${toIndex + 1}"] button`)?.focus();
  }
</script>

<div
  class="scroll grow"
  role="presentation"
  bind:this={scroller}
  bind:clientHeight={viewportHeight}
  onscroll={({ currentTarget }) => (scrollTop = currentTarget.scrollTop)}
  onkeydown={moveFocus}
>
  <ul aria-label={label} style:height="{items.length * rowHeight}px">
    {#each items.slice(firstIndex, firstIndex + renderedCount) as item, offset (firstIndex + offset)}
      {const index = $derived(firstIndex + offset)}
      <li
        aria-posinset={index + 1}
        aria-setsize={items.length}
        style:top="{index * rowHeight}px"
        style:height="{rowHeight}px"
      >
        {@render row(item, index === tabStopIndex ? 0 : -1, index)}
      </li>
    {/each}
  </ul>
</div>

<style>
  div {
    contain: strict;
  }
  ul {
    position: relative;
  }
  li {
    position: absolute;
    display: flex;
    align-items: center;
    width: 100%;
  }
</style>
