<!-- Scales a `width` by `height` box down to fit its container. It never scales up. -->
<script lang="ts">
  import type { Snippet } from 'svelte';

  interface Props {
    width: number;
    height: number;
    /** Aligns the box to the top, so that it does not move when the container's height changes. */
    alignTop?: boolean;
    children: Snippet;
  }

  const { width, height, alignTop = false, children }: Props = $props();
  let containerWidth = $state(0);
  let containerHeight = $state(0);
  const scale = $derived(Math.min(1, containerWidth / width, containerHeight / height));
</script>

<div
  class={['container', { 'align-top': alignTop }]}
  bind:clientWidth={containerWidth}
  bind:clientHeight={containerHeight}
>
  <div class="box" style:width="{Math.floor(width * scale)}px" style:height="{Math.floor(height * scale)}px">
    {@render children()}
  </div>
</div>

<style>
  .container {
    display: flex;
    flex: 1;
    align-items: center;
    justify-content: center;
    min-height: 0;
    contain: size;
  }
  .align-top {
    align-items: flex-start;
  }
  .box {
    position: relative;
    flex: none;
    outline: 1px solid var(--border-strong);
    background: var(--panel);
  }
  .box > :global(*) {
    position: absolute;
    inset: 0;
    width: 100%;
    height: 100%;
  }
</style>
