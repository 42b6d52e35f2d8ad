<script lang="ts">
  import type { Snippet } from 'svelte';

  const { title, description, children }: { title: string; description: string; children: Snippet } = $props();
</script>

<section aria-label={title}>
  <div>
    <h2>{title}</h2>
    <p class="muted small">{description}</p>
  </div>
  <div class="card stack padded">{@render children()}</div>
</section>

<style>
  section {
    display: grid;
    flex: none;
    grid-template-columns: 220px 1fr;
    align-items: start;
    gap: 24px;
    width: 100%;
    max-width: 920px;
    margin: 0 auto;
  }
  .card {
    gap: 12px;
  }
</style>
