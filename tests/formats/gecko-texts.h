/* Pieces of raw Gecko profiles, with ' for ". */
#pragma once

#define CATEGORIES                                                                                           \
  "'categories':[{'name':'Idle','color':'transparent'},{'name':'Other','color':'grey'},"                     \
  "{'name':'Layout','color':'purple','subcategories':['Other','Reflow']}]"
#define META(more) "'meta':{'version':31,'startTime':1000,'interval':1," CATEGORIES more "}"

#define TABLE(name, schema, rows) "'" name "':{'schema':{" schema "},'data':[" rows "]}"
#define FRAMES(rows)                                                                                         \
  TABLE ("frameTable", "'location':0,'category':1,'subcategory':2,'implementation':3,'line':4", rows)
#define STACKS(rows) TABLE ("stackTable", "'prefix':0,'frame':1", rows)
#define SAMPLES(rows) TABLE ("samples", "'stack':0,'time':1,'threadCPUDelta':2,'argumentValues':3", rows)
#define MARKERS(rows)                                                                                        \
  TABLE ("markers", "'name':0,'startTime':1,'endTime':2,'phase':3,'category':4,'data':5", rows)

/* "main" calls "work", and the two strings after those name markers. */
#define NAMES "'stringTable':['main','work','A','B']," FRAMES ("[0],[1]") "," STACKS ("[null,0],[0,1]")
#define THREADS(members) "'threads':[{'name':'T','pid':1,'tid':2," members "}]"
#define RAW(members) "{'libs':[]," META ("") "," THREADS (members) "}"
