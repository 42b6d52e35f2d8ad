<script lang="ts">
  import type { Snippet } from 'svelte';

  import type { Mask } from '../bindings';
  import Button from '../components/Button.svelte';
  import { toasts } from '../state/toasts.svelte';

  const { onmask, children }: { onmask: (mask: Mask) => void; children?: Snippet } = $props();
  let kind: 'word' | 'selector' = $state('word');
  let text = $state('');

  function onsubmit(event: Event) {
    event.preventDefault();
    // Validate here, because a mask cannot be removed from a live run.
    if (kind === 'selector' && !CSS.supports(`selector(:not(${text}))`))
      return toasts.show({ tone: 'error', text: `"${text}" is not a CSS selector.` });
    onmask({ [kind]: text.trim() });
    text = '';
  }
</script>

<form class="row tight" {onsubmit}>
  <select aria-label="Mask by" bind:value={kind}><option>word</option><option>selector</option></select>
  <input
    class="grow"
    aria-label="What to mask"
    placeholder={kind === 'word' ? 'A name' : '.balance'}
    spellcheck="false"
    bind:value={text}
  />
  <Button type="submit" label="Mask" disabled={!text.trim()} />
  {@render children?.()}
</form>

<style>
  select {
    flex: none;
  }
</style>
