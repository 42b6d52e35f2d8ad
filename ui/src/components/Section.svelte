<script lang="ts">
  import type { Snippet } from 'svelte';

  const { title, actions, children }: { title: string; actions?: Snippet; children: Snippet } = $props();
</script>

<section class="stack" aria-label={title}>
  <div class="row tight">
    <h2 class="caption grow">{title}</h2>
    {@render actions?.()}
  </div>
  {@render children()}
</section>

<style>
  section {
    flex: none;
    padding: 6px 12px 12px;
    border-bottom: 1px solid var(--border);
  }
  div {
    height: 28px;
    margin-right: -6px;
    margin-bottom: -4px;
  }
</style>
