#!/usr/bin/env node
import "../bundle/lib/main.js";
