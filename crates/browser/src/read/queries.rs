//! Queries that send no input: assertions, search, page content and explanations.

use pilothouse_core::{Assertion, Control, Explanation, PageContent, Point, Rect};
use serde::de::DeserializeOwned;

use super::{frames::PositionedFrame, ignore_detached_frame};
use crate::{
    BrowserError, Result,
    page::Page,
    script::{Call, calls},
};

const MAX_SEARCH_RESULT_COUNT: u32 = 50;

impl Page {
    /// Makes `call` in each visible frame, starting with the top document.
    async fn call_each_frame<T: DeserializeOwned>(&self, call: &Call<T>) -> Result<Vec<(PositionedFrame, T)>> {
        self.read_with_retry(|top| async move {
            let mut results = Vec::new();
            for frame in self.get_visible_frames(top).await? {
                let result = ignore_detached_frame(&frame.world, self.call(&frame.world, call).await)?;
                results.extend(result.map(|result| (frame, result)));
            }
            Ok(results)
        })
        .await
    }

    pub async fn evaluate_assertions(&self, assertions: &[Assertion]) -> Result<Vec<bool>> {
        let results = match self.call_each_frame(&calls::evaluate_assertions(assertions)).await {
            Err(BrowserError::DialogOpen) => Vec::new(),
            results => results?,
        };
        let passes = |(index, assertion): (usize, &Assertion)| {
            let frame_count =
                if assertion.url_contains.is_some() || assertion.state.is_some() { 1 } else { results.len() };
            results.iter().take(frame_count).any(|(_, passed)| passed.get(index) == Some(&true))
        };
        Ok(assertions.iter().enumerate().map(passes).collect())
    }

    pub async fn is_text_visible(&self, text: &str) -> Result<bool> {
        let assertion = Assertion { text_contains: Some(text.to_owned()), ..Assertion::default() };
        Ok(self.evaluate_assertions(&[assertion]).await?[0])
    }

    pub async fn search_controls(&self, query: &str) -> Result<Vec<Control>> {
        let results = self.call_each_frame(&calls::search_controls(query, MAX_SEARCH_RESULT_COUNT)).await?;
        Ok(results
            .into_iter()
            .flat_map(|(frame, controls)| self.convert_controls(&frame, controls))
            .take(MAX_SEARCH_RESULT_COUNT as usize)
            .collect())
    }

    pub async fn read_content(&self) -> Result<PageContent> {
        let mut content = PageContent { url: self.url(), ..PageContent::default() };
        for (frame, mut frame_content) in self.call_each_frame(&calls::get_page_content()).await? {
            let next = self.convert_control(&frame, frame_content.next.take());
            let mut frame_content = self.redact_value(frame_content, &frame.world.origin);
            let group_offset = content.blocks.iter().filter_map(|block| block.group).max().map_or(0, |last| last + 1);
            for group in frame_content.blocks.iter_mut().filter_map(|block| block.group.as_mut()) {
                *group += group_offset;
            }
            if frame.world.parent.is_none() {
                (content.url, content.title, content.lang) = (self.url(), frame_content.title, frame_content.lang);
            }
            content.blocks.append(&mut frame_content.blocks);
            content.filters.append(&mut frame_content.filters);
            content.selected_labels.append(&mut frame_content.selected_labels);
            content.next = content.next.or(next);
            content.truncated |= frame_content.truncated;
        }
        Ok(content)
    }

    pub async fn explain_point(&self, point: Point) -> Result<Explanation> {
        self.read_with_retry(|top| async move {
            let frame = self.get_frame_at(top, Some(point)).await?;
            let local_point = frame.transform.to_local_point(point);
            let explanation = self.call(&frame.world, &calls::explain_at_point(local_point.x, local_point.y)).await?;
            Ok(self.convert_explanation(&frame, explanation))
        })
        .await
    }

    pub async fn explain_name(&self, name: &str) -> Result<Vec<Explanation>> {
        let results = self.call_each_frame(&calls::explain_by_name(name)).await?;
        Ok(results
            .into_iter()
            .flat_map(|(frame, explanations)| {
                explanations.into_iter().map(move |explanation| self.convert_explanation(&frame, explanation))
            })
            .collect())
    }

    fn convert_explanation(&self, frame: &PositionedFrame, explanation: Explanation) -> Explanation {
        let Explanation { availability, detail, control, assertion } = explanation;
        Explanation {
            availability,
            detail: self.redact_value(detail, &frame.world.origin),
            control: self.convert_control(frame, control),
            // An assertion that contains a token instead of the private value could never pass.
            assertion: assertion
                .filter(|assertion| self.redact_value(assertion.clone(), &frame.world.origin) == *assertion),
        }
    }

    /// Makes `call` in the frame of `control`. Returns `None` if that frame is detached or blocked by a dialog.
    async fn call_control_frame<T: DeserializeOwned>(
        &self,
        control: &Control,
        call: &Call<T>,
    ) -> Result<Option<(PositionedFrame, T)>> {
        let result = async {
            let frame = self.get_control_frame(control).await?;
            self.call(&frame.world, call).await.map(|value| (frame, value))
        };
        match result.await {
            Err(BrowserError::DocumentDetached | BrowserError::DialogOpen) => Ok(None),
            result => result.map(Some),
        }
    }

    /// Returns the current state of `control`, even if its fingerprint has changed.
    pub async fn read_control(&self, control: &Control) -> Result<Option<Control>> {
        let result = self.call_control_frame(control, &calls::read_control(control.into())).await?;
        Ok(result.and_then(|(frame, current)| self.convert_control(&frame, current)))
    }

    pub async fn scroll_into_view(&self, control: &Control) -> Result<Rect> {
        self.call_control_frame(control, &calls::scroll_into_view(control.into())).await?;
        Ok(self.read_control(control).await?.map_or(control.rect, |current| current.rect))
    }
}
