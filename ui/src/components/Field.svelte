<script lang="ts">
  import type { Snippet } from 'svelte';

  const { label, hint, children }: { label: string; hint?: string; children: Snippet } = $props();
</script>

<div class="field">
  <label><span>{label}</span>{@render children()}</label>
  {#if hint}<p class="muted small">{hint}</p>{/if}
</div>

<style>
  .field,
  label {
    display: flex;
    flex-direction: column;
    gap: 4px;
  }
  :global(.row) > .field {
    flex: 1;
    align-self: flex-start;
  }
  span {
    font-size: 12px;
    font-weight: 500;
  }
</style>
