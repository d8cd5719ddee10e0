"""SRT and WebVTT subtitles."""
